#include "q8.h"

// WRONG ON PURPOSE. This is the gfx1100 kernel with gfx1201's builtin and types, and its old
// indices. It compiles without a warning.
extern "C" __global__ void matmul(const Q8Block* w, const float* x, float* out, int depth,
                                  int columns) {
  const int lane = __builtin_amdgcn_workitem_id_x();
  const int top = 16 * __builtin_amdgcn_workgroup_id_y();
  const int left = 16 * __builtin_amdgcn_workgroup_id_x();
  Float8 sum = {};
  for (int start = 0; start < depth; start += 16) {
    Half8 a, b;
    for (int i = 0; i < 8; ++i) {
      const int k = start + i;
      a[i] = weight(w, depth, top + lane % 16, k);
      b[i] = x[k * columns + left + lane % 16];
    }
    sum = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, sum);
  }
  for (int i = 0; i < 8; ++i)
    out[(top + 2 * i + lane / 16) * columns + left + lane % 16] = sum[i];
}
