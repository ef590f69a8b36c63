#pragma once
#include <hip/hip_runtime.h>

// 32 weights of one row, each of which is scale * value.
struct Q8Block {
  _Float16 scale;
  signed char values[32];
};

using Half8 = _Float16 __attribute__((ext_vector_type(8)));
using Half16 = _Float16 __attribute__((ext_vector_type(16)));
using Float8 = float __attribute__((ext_vector_type(8)));

__attribute__((device)) inline _Float16 weight(const Q8Block* w, int depth, int row, int k) {
  const Q8Block& block = w[(row * depth + k) / 32];
  return block.scale * block.values[k % 32];
}
