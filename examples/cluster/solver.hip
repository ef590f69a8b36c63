// Stands in for a site's library. In place of HIP's header it declares what clang needs to launch
// a kernel, so that it compiles without ROCm.
struct dim3 {
  unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, __SIZE_TYPE__, struct ihipStream_t*);

extern "C" __attribute__((global)) void scale(float* values, float factor) {
  values[__builtin_amdgcn_workitem_id_x()] *= factor;
}
