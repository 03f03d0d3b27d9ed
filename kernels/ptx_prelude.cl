// The part of OpenCL C's library that the built-in kernels use, in terms of NVIDIA's hardware. With it clang
// turns the same sources into PTX for CUDA, and needs no toolkit.
#define BUILT_IN_FUNCTION static inline __attribute__((overloadable, always_inline))

typedef unsigned int uint;
typedef unsigned long ulong;

#define VECTOR_OF(scalar, width) typedef scalar scalar##width __attribute__((ext_vector_type(width)));
#define VECTORS_OF(scalar) \
    VECTOR_OF(scalar, 2) VECTOR_OF(scalar, 4) VECTOR_OF(scalar, 8) VECTOR_OF(scalar, 16)
VECTORS_OF(uint)
VECTORS_OF(float)
VECTORS_OF(double)

#define as_int(x) __builtin_astype(x, int)

BUILT_IN_FUNCTION uint min(uint x, uint y) {
    return x < y ? x : y;
}

BUILT_IN_FUNCTION uint max(uint x, uint y) {
    return x > y ? x : y;
}

#define SPECIAL_REGISTER(name, dimension)                                \
    (ulong)(uint)((dimension) == 0   ? __nvvm_read_ptx_sreg_##name##_x() \
                  : (dimension) == 1 ? __nvvm_read_ptx_sreg_##name##_y() \
                                     : __nvvm_read_ptx_sreg_##name##_z())
#define get_local_id(dimension) SPECIAL_REGISTER(tid, dimension)
#define get_local_size(dimension) SPECIAL_REGISTER(ntid, dimension)
#define get_group_id(dimension) SPECIAL_REGISTER(ctaid, dimension)
#define get_num_groups(dimension) SPECIAL_REGISTER(nctaid, dimension)
#define get_global_id(dimension) \
    (get_group_id(dimension) * get_local_size(dimension) + get_local_id(dimension))
#define get_global_size(dimension) (get_num_groups(dimension) * get_local_size(dimension))

// It orders both kinds of memory, whichever the fences name.
#define barrier(fences) __syncthreads()

#define atomic_add(cell, word) __sync_fetch_and_add(cell, word)
#define atomic_sub(cell, word) __sync_fetch_and_sub(cell, word)
#define atomic_inc(cell) __sync_fetch_and_add(cell, 1u)
#define atomic_dec(cell) __sync_fetch_and_sub(cell, 1u)
#define atomic_and(cell, word) __sync_fetch_and_and(cell, word)
#define atomic_or(cell, word) __sync_fetch_and_or(cell, word)
#define atomic_xor(cell, word) __sync_fetch_and_xor(cell, word)
#define atomic_xchg(cell, word) __sync_lock_test_and_set(cell, word)
#define atomic_cmpxchg(cell, expected, word) __sync_val_compare_and_swap(cell, expected, word)

#define ORDERED_ATOMIC(name, space, type, instruction)                                  \
    BUILT_IN_FUNCTION void atomic_##name(space type* cell, type word) {                 \
        __asm__ volatile(instruction " [%0], %1;" : : "l"(cell), "r"(word) : "memory"); \
    }
#define ORDERED_ATOMICS(name)                                      \
    ORDERED_ATOMIC(name, global, int, "red.global." #name ".s32")  \
    ORDERED_ATOMIC(name, global, uint, "red.global." #name ".u32") \
    ORDERED_ATOMIC(name, local, int, "red.shared." #name ".s32")   \
    ORDERED_ATOMIC(name, local, uint, "red.shared." #name ".u32")
ORDERED_ATOMICS(min)
ORDERED_ATOMICS(max)

// CUDA has no `local` arguments. The back end passes each as an offset into the launch's shared memory.
__asm__(".extern .shared .align 16 .b8 launch_shared_memory[];");
#define LOCAL_ARGUMENT(offset)                                      \
    ({                                                              \
        ulong start;                                                \
        __asm__("mov.u64 %0, launch_shared_memory;" : "=l"(start)); \
        (__typeof__(offset))(start + (ulong)(offset));              \
    })
