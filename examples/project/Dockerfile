ARG BASE_IMAGE
FROM ${BASE_IMAGE}
ARG GPU_TARGETS="gfx90a;gfx942;gfx1100"
COPY . /src
RUN cmake -S /src -B /build -DCMAKE_HIP_ARCHITECTURES="$GPU_TARGETS" && cmake --build /build
