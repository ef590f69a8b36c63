// A wave of 32 lanes on the host: each lane is a thread, and the lanes meet at each instruction.
#pragma once
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Where a matrix element lives. Its row in A, or its column in B, C or D, is added to `lane`.
struct Place {
  int vgpr, lane, bit;
};

struct Instruction {
  Place input[16];   // of A and B, by k
  Place output[16];  // of C and D, by row
  bool has_copy;     // whether A and B must also be there 16 lanes later
};

// v_wmma_f32_16x16x16_f16, as `--register-layout` of AMD's matrix instruction calculator prints it.
constexpr Instruction RDNA3 = {
    {{0, 0, 0}, {0, 0, 16}, {1, 0, 0}, {1, 0, 16}, {2, 0, 0}, {2, 0, 16}, {3, 0, 0}, {3, 0, 16},
     {4, 0, 0}, {4, 0, 16}, {5, 0, 0}, {5, 0, 16}, {6, 0, 0}, {6, 0, 16}, {7, 0, 0}, {7, 0, 16}},
    {{0, 0}, {0, 16}, {1, 0}, {1, 16}, {2, 0}, {2, 16}, {3, 0}, {3, 16},
     {4, 0}, {4, 16}, {5, 0}, {5, 16}, {6, 0}, {6, 16}, {7, 0}, {7, 16}},
    true};
constexpr Instruction RDNA4 = {
    {{0, 0, 0}, {0, 0, 16}, {1, 0, 0}, {1, 0, 16}, {0, 16, 0}, {0, 16, 16}, {1, 16, 0}, {1, 16, 16},
     {2, 0, 0}, {2, 0, 16}, {3, 0, 0}, {3, 0, 16}, {2, 16, 0}, {2, 16, 16}, {3, 16, 0}, {3, 16, 16}},
    {{0, 0}, {1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 0}, {6, 0}, {7, 0},
     {0, 16}, {1, 16}, {2, 16}, {3, 16}, {4, 16}, {5, 16}, {6, 16}, {7, 16}},
    false};

inline thread_local int this_lane;
inline int group_x, group_y;
inline pthread_barrier_t all_lanes;
inline unsigned a_registers[32][8], b_registers[32][8];  // by lane and VGPR
inline float cd_registers[32][8];

inline float read_input(const Instruction& instruction, unsigned registers[][8], int line, int k) {
  const Place place = instruction.input[k];
  const unsigned word = registers[place.lane + line][place.vgpr];
  if (instruction.has_copy && word != registers[place.lane + line + 16][place.vgpr]) {
    fputs("Lanes 16 to 31 do not repeat the inputs of lanes 0 to 15.\n", stderr);
    exit(2);
  }
  return __builtin_bit_cast(_Float16, static_cast<unsigned short>(word >> place.bit));
}

template <class Input, class Sum>
Sum wmma(const Instruction& instruction, const Input& a, const Input& b, Sum c) {
  memcpy(a_registers[this_lane], &a, sizeof a);
  memcpy(b_registers[this_lane], &b, sizeof b);
  memcpy(cd_registers[this_lane], &c, sizeof c);
  if (pthread_barrier_wait(&all_lanes) == PTHREAD_BARRIER_SERIAL_THREAD)
    for (int row = 0; row < 16; ++row)
      for (int column = 0; column < 16; ++column)
        for (int k = 0; k < 16; ++k)
          cd_registers[instruction.output[row].lane + column][instruction.output[row].vgpr] +=
              read_input(instruction, a_registers, row, k) *
              read_input(instruction, b_registers, column, k);
  pthread_barrier_wait(&all_lanes);
  memcpy(&c, cd_registers[this_lane], sizeof c);
  return c;
}

#define __builtin_amdgcn_workitem_id_x() this_lane
#define __builtin_amdgcn_workgroup_id_x() group_x
#define __builtin_amdgcn_workgroup_id_y() group_y
#define __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c) wmma(RDNA3, a, b, c)
#define __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, c) wmma(RDNA4, a, b, c)
