// Work-items that share memory. The host's twin is workloads/conformance/cooperation.cpp.

#define CELLS 13

// Every atomic on a cell of its own. The mask keeps `and` and `or` from ending as all zeros or all ones.
#define APPLY_ATOMICS(space, cells, returned)                 \
    atomic_add(cells, word);                                  \
    atomic_sub(cells + 1, word);                              \
    atomic_dec(cells + 2);                                    \
    atomic_min(cells + 3, word);                              \
    atomic_max(cells + 4, word);                              \
    atomic_min((space int*)(cells + 5), as_int(word));        \
    atomic_max((space int*)(cells + 6), as_int(word));        \
    atomic_and(cells + 7, word | mask);                       \
    atomic_or(cells + 8, word & mask);                        \
    atomic_xor(cells + 9, word);                              \
    (returned)[item] = atomic_inc(cells + 10);                \
    (returned)[items + item] = atomic_xchg(cells + 11, word); \
    (returned)[2 * items + item] = atomic_cmpxchg(cells + 12, 0u, item + 1);

// `cells` has the global cells, then each group's local ones. `returned` has six rows and `sums` three,
// of one word an item.
kernel void cooperate(global uint* cells, global uint* returned, global uint* sums, global uint* relay,
                      local uint* store, uint store_words, uint seed, uint mask, uint rounds) {
    local uint local_cells[CELLS];
    store = LOCAL_ARGUMENT(store);
    const uint item = get_global_id(0);
    const uint items = get_global_size(0);
    const uint member = get_local_id(0);
    const uint members = get_local_size(0);
    const uint first = item - member;
    const uint word = pattern_word(seed, item);
    global uint* group_cells = cells + CELLS * (get_group_id(0) + 1);

    for (uint cell = member; cell < CELLS; cell += members) {
        local_cells[cell] = group_cells[cell];
    }
    for (uint at = member; at < store_words; at += members) {
        store[at] = pattern_word(seed + first, at);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    APPLY_ATOMICS(global, cells, returned)
    APPLY_ATOMICS(local, local_cells, returned + 3 * items)
    uint stored = 0;
    for (uint at = member; at < store_words; at += members) {
        stored = scramble(stored) + store[store_words - 1 - at];
    }
    sums[item] = stored;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    for (uint cell = member; cell < CELLS; cell += members) {
        group_cells[cell] = local_cells[cell];
    }

    // Each round takes a word from a far member, so one that runs ahead or lags spoils the result.
    uint by_local = word;
    uint by_global = word;
    for (uint turn = 0; turn < rounds; ++turn) {
        const uint partner = (members - 1 - member + turn) % members;
        store[member] = by_local;
        relay[item] = by_global;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        by_local = scramble(by_local) + store[partner];
        by_global = scramble(by_global) + relay[first + partner];
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
    sums[items + item] = by_local;
    sums[2 * items + item] = by_global;
}
