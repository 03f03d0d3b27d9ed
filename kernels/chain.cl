// read_clock() gives the device's own clock, or 0 where it has none. It takes the chain's value so that the
// compiler cannot move any step across it. The clock must run at a constant rate; the judge checks that.
// With CYCLES it counts the core's cycles instead, whose rate is the GPU's real clock.
#if defined(OWN_CLOCK) && (defined(__NVPTX__) || defined(cl_nv_pragma_unroll))
ulong read_clock(uint* value) {
    ulong now;
    __asm__ volatile("mov.u64 %0, %%globaltimer;" : "=l"(now), "+r"(*value));
    return now;
}
#elif defined(CYCLES) && (defined(__NVPTX__) || defined(cl_nv_pragma_unroll))
ulong read_clock(uint* value) {
    ulong now;
    __asm__ volatile("mov.u64 %0, %%clock64;" : "=l"(now), "+r"(*value));
    return now;
}
#else
#ifdef OWN_CLOCK
#if defined(X86_DEVICE) && (defined(__x86_64__) || defined(cl_intel_vec_len_hint))
#define CLOCK_NOW __builtin_readcyclecounter()
#elif defined(__AMDGCN__)
// From gfx11 on the real-time counter is asked for by a message, for which older compilers have no built-in.
#if __has_builtin(__builtin_amdgcn_s_sendmsg_rtnl)
#define GET_REALTIME 0x83
#define CLOCK_NOW __builtin_amdgcn_s_sendmsg_rtnl(GET_REALTIME)
#elif defined(__GFX11__)
ulong ask_for_realtime(void) {
    ulong now;
    __asm__ volatile("s_sendmsg_rtn_b64 %0, sendmsg(MSG_RTN_GET_REALTIME)\n\ts_waitcnt lgkmcnt(0)"
                     : "=s"(now));
    return now;
}
#define CLOCK_NOW ask_for_realtime()
#else
#define CLOCK_NOW __builtin_amdgcn_s_memrealtime()
#endif
#elif defined(__opencl_c_kernel_clock_scope_device)
#define CLOCK_NOW clock_read_device()
#endif
#endif
ulong read_clock(uint* value) {
    ulong now = 0;
#ifdef CLOCK_NOW
    // The value is never zero and the clock never that number, but each test makes one wait for the other.
    // A volatile variable would do too, but on a GPU it lives in scratch memory, whose cost counts as bias.
    if (*value != 0) {
        now = CLOCK_NOW;
    }
    *value += now == 0xFEDCBA9876543210UL;
#endif
    return now;
}
#endif

#define FOUR_TIMES(function, x) function(function(function(function(x))))

uint scramble_4_times(uint x) {
    return FOUR_TIMES(scramble, x);
}

uint scramble_16_times(uint x) {
    return FOUR_TIMES(scramble_4_times, x);
}

// Each step needs the one before, so the time is linear in `steps` on any device.
kernel void chain(global ulong* results, uint slot, uint steps, uint seed, uint store) {
    uint value = seed;
    const ulong begin = read_clock(&value);
    // Written out, because some software renderers end every loop after 65,535 turns.
    for (uint turn = 0; turn < steps / 64; ++turn) {
        value = FOUR_TIMES(scramble_16_times, value);
    }
    for (uint step = 0; step < steps % 64; ++step) {
        value = scramble(value);
    }
    const ulong end = read_clock(&value);
    // The value is never zero, but the compiler cannot know that, and must do the work.
    if (store || value == 0) {
        results[3 * slot] = value + (ulong)slot;
        results[3 * slot + 1] = begin;
        results[3 * slot + 2] = end;
    }
}
