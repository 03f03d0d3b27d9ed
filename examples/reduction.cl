// Each work-group adds up its share of the values, and stores one sum. Its size is a power of two.
void add_up(global const uint* values, global uint* sums, local uint* scratch, uint count) {
    const uint item = get_local_id(0);
    uint sum = 0;
    for (uint at = get_global_id(0); at < count; at += get_global_size(0)) {
        sum += values[at];
    }
    scratch[item] = sum;
    for (uint span = get_local_size(0) / 2; span > 0; span /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < span) {
            scratch[item] += scratch[item + span];
        }
    }
    if (item == 0) {
        sums[get_group_id(0)] = scratch[0];
    }
}

kernel void partial(global const uint* values, global uint* sums, local uint* scratch, uint count) {
    add_up(values, sums, scratch, count);
}

kernel void total(global const uint* sums, global uint* sum, local uint* scratch, uint count) {
    add_up(sums, sum, scratch, count);
}
