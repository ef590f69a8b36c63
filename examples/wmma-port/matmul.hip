#include "q8.h"

// out = w * x, where w is rows x depth and x is depth x columns, all stored row by row.
// Each workgroup has 32 threads and computes one tile of 16 x 16.
extern "C" __global__ void matmul(const Q8Block* w, const float* x, float* out, int depth,
                                  int columns) {
  const int lane = __builtin_amdgcn_workitem_id_x();
  const int top = 16 * __builtin_amdgcn_workgroup_id_y();
  const int left = 16 * __builtin_amdgcn_workgroup_id_x();
  Float8 sum = {};

#if defined(__gfx1100__)
  // The original.
  for (int start = 0; start < depth; start += 16) {
    Half16 a, b;
    for (int i = 0; i < 16; ++i) {
      const int k = start + i;
      a[i] = weight(w, depth, top + lane % 16, k);
      b[i] = x[k * columns + left + lane % 16];
    }
    sum = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, sum);
  }
  for (int i = 0; i < 8; ++i)
    out[(top + 2 * i + lane / 16) * columns + left + lane % 16] = sum[i];

#elif defined(__gfx1201__)
  // The port: the builtin, the type of a and b, their k, and the row of the result have changed.
  for (int start = 0; start < depth; start += 16) {
    Half8 a, b;
    for (int i = 0; i < 8; ++i) {
      const int k = start + 8 * (i / 4) + 4 * (lane / 16) + i % 4;
      a[i] = weight(w, depth, top + lane % 16, k);
      b[i] = x[k * columns + left + lane % 16];
    }
    sum = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, sum);
  }
  for (int i = 0; i < 8; ++i)
    out[(top + 8 * (lane / 16) + i) * columns + left + lane % 16] = sum[i];

#else
  // Every other GPU gets the same product slowly, and not a kernel that does nothing.
  for (int i = 0; i < 8; ++i) {
    const int row = top + 2 * i + lane / 16, column = left + lane % 16;
    for (int k = 0; k < depth; ++k)
      sum[i] += float(weight(w, depth, row, k)) * float(_Float16(x[k * columns + column]));
    out[row * columns + column] = sum[i];
  }
#endif
}
