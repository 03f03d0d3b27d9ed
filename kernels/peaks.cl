// Kernels that do nothing but read, or nothing but multiply and add, for each vector width.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define LANE_SUM_1(v) (v)
#define LANE_SUM_2(v) ((v).x + (v).y)
#define LANE_SUM_4(v) LANE_SUM_2((v).lo + (v).hi)
#define LANE_SUM_8(v) LANE_SUM_4((v).lo + (v).hi)
#define LANE_SUM_16(v) LANE_SUM_8((v).lo + (v).hi)
#define FOUR_TIMES(statement) statement statement statement statement

// Each work-group reads its own 16 vectors an item, wrapping at `mask`, four from each quarter. A GPU wants
// neighbouring items to read neighbouring vectors. A CPU wants each item to read on, which gives its
// prefetcher four streams. So both strides are given. The first item of each group stores its sum. Another
// would store a sum of zero, which keeps the compiler from dropping its reads.
#define READ_KERNEL(vector, width)                                                              \
    kernel void read_##width(global const vector* restrict input, global uint* sums, uint mask, \
                             uint item_stride, uint read_stride) {                              \
        input += (((uint)get_group_id(0) * 16 * (uint)get_local_size(0)) & mask) +              \
                 (uint)get_local_id(0) * item_stride;                                           \
        vector sum = 0;                                                                         \
        const uint quarter = 4 * (uint)get_local_size(0);                                       \
        FOUR_TIMES(sum += input[0] + input[quarter] + input[2 * quarter] + input[3 * quarter];  \
                   input += read_stride;)                                                       \
        const uint total = LANE_SUM_##width(sum);                                               \
        if (total == 0) {                                                                       \
            sums[get_num_groups(0)] = total;                                                    \
        }                                                                                       \
        if (get_local_id(0) == 0) {                                                             \
            sums[get_group_id(0)] = total;                                                      \
        }                                                                                       \
    }

// Eight independent chains fill the pipelines. Every lane of every chain starts differently, so none can be
// shared, and takes 16 multiply-adds a turn.
#define STEP_CHAINS  \
    x0 = x0 * a + b; \
    x1 = x1 * a + b; \
    x2 = x2 * a + b; \
    x3 = x3 * a + b; \
    x4 = x4 * a + b; \
    x5 = x5 * a + b; \
    x6 = x6 * a + b; \
    x7 = x7 * a + b;
#define RATE_KERNEL(scalar, vector, width)                                                                \
    kernel void rate_##scalar##_##width(global const scalar* lanes, global uint* sums, uint turns,        \
                                        uint factor, uint addend) {                                       \
        const scalar a = factor;                                                                          \
        const scalar b = addend;                                                                          \
        vector x0 = *(global const vector*)lanes + (scalar)((uint)get_global_id(0) % 64);                 \
        vector x1 = x0 + 1, x2 = x0 + 2, x3 = x0 + 3, x4 = x0 + 4, x5 = x0 + 5, x6 = x0 + 6, x7 = x0 + 7; \
        for (uint turn = 0; turn < turns; ++turn) {                                                       \
            FOUR_TIMES(FOUR_TIMES(STEP_CHAINS))                                                           \
        }                                                                                                 \
        const vector sum = x0 + x1 + x2 + x3 + x4 + x5 + x6 + x7;                                         \
        sums[get_global_id(0)] = (uint)LANE_SUM_##width(sum);                                             \
    }
// The widest take half the time to compile, and only a CPU has registers for them.
#ifdef CPU_DEVICE
#define WIDEST_RATE_KERNEL(scalar) RATE_KERNEL(scalar, scalar##16, 16)
#else
#define WIDEST_RATE_KERNEL(scalar)
#endif
#define RATE_KERNELS(scalar)          \
    RATE_KERNEL(scalar, scalar, 1)    \
    RATE_KERNEL(scalar, scalar##2, 2) \
    RATE_KERNEL(scalar, scalar##4, 4) \
    RATE_KERNEL(scalar, scalar##8, 8) \
    WIDEST_RATE_KERNEL(scalar)

// clang-format off
READ_KERNEL(uint, 1)
READ_KERNEL(uint2, 2)
READ_KERNEL(uint4, 4)
READ_KERNEL(uint8, 8)
READ_KERNEL(uint16, 16)
RATE_KERNELS(float)
RATE_KERNELS(uint)
#ifdef cl_khr_fp64
RATE_KERNELS(double)
#endif

// Matrices of small halves, whose products are exact in any order of addition.
kernel void write_small_numbers(global float* numbers, uint seed) {
    numbers[get_global_id(0)] = (float)(pattern_word(seed, get_global_id(0)) >> 29) - 3.5f;
}

// A seven-point stencil on a grid of 256 by 256 by any depth, whose ends are joined.
kernel void write_stencil(global uint* row_starts, global uint* columns) {
    const uint rows = get_global_size(0);
    const uint row = get_global_id(0);
    const int offsets[7] = {-65536, -256, -1, 0, 1, 256, 65536};
    for (uint entry = 0; entry < 7; ++entry) {
        columns[7 * row + entry] = (row + offsets[entry]) & (rows - 1);
    }
    row_starts[row + 1] = 7 * (row + 1);
    if (row == 0) {
        row_starts[0] = 0;
    }
}
// clang-format on
