// Runs the source file KERNEL on the host, and compares its result with the plain product.
#include "wave.h"

#include KERNEL

constexpr int ROWS = 32, DEPTH = 64, COLUMNS = 48;
Q8Block w[ROWS][DEPTH / 32];
float x[DEPTH][COLUMNS], out[ROWS][COLUMNS];

void* run_lane(void* lane) {
  this_lane = reinterpret_cast<long>(lane);
  matmul(*w, *x, *out, DEPTH, COLUMNS);
  return nullptr;
}

int main() {
  // With these small values no step rounds, so the results must be equal and not merely close.
  unsigned seed = 1;
  auto below = [&](int limit) { return int((seed = seed * 1664525 + 1013904223) >> 16) % limit; };
  for (auto& row : w)
    for (Q8Block& block : row) {
      block.scale = (1 + below(4)) / 4.0f;
      for (signed char& value : block.values) value = below(255) - 127;
    }
  for (auto& row : x)
    for (float& value : row) value = below(33) - 16;

  pthread_barrier_init(&all_lanes, nullptr, 32);
  for (group_y = 0; group_y < ROWS / 16; ++group_y)
    for (group_x = 0; group_x < COLUMNS / 16; ++group_x) {
      pthread_t lanes[32];
      for (long lane = 0; lane < 32; ++lane)
        if (pthread_create(&lanes[lane], nullptr, run_lane, reinterpret_cast<void*>(lane))) {
          fputs("A lane's thread could not be started.\n", stderr);
          exit(2);
        }
      for (pthread_t lane : lanes) pthread_join(lane, nullptr);
    }

  int right = 0;
  for (int row = 0; row < ROWS; ++row)
    for (int column = 0; column < COLUMNS; ++column) {
      double product = 0;
      for (int k = 0; k < DEPTH; ++k)
        product += double(w[row][k / 32].scale) * w[row][k / 32].values[k % 32] * x[k][column];
      right += out[row][column] == product;
    }
  printf("%d of %d values are right\n", right, ROWS * COLUMNS);
}
