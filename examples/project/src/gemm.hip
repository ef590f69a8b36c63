#include <hip/hip_runtime.h>

using Row = _Float16 __attribute__((ext_vector_type(16)));
using Tile = float __attribute__((ext_vector_type(8)));

__device__ Tile multiply_slowly(Row a, Row b, Tile c);

__device__ Tile multiply(Row a, Row b, Tile c) {
#if defined(__gfx90a__) || defined(__gfx942__)
  return multiply_slowly(a, b, c);
#else
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c);
#endif
}
