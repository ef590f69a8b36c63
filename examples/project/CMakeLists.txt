cmake_minimum_required(VERSION 3.21)
set(CMAKE_HIP_ARCHITECTURES "gfx90a;gfx942;gfx1100" CACHE STRING "The GPUs to build for")
project(tinygemm LANGUAGES HIP)
add_library(tinygemm SHARED src/gemm.hip)
