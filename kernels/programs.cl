// The kernels of the whole programs. They share a file because every build has a fixed cost.

// One compare-and-swap pass of a bitonic sort, with a work-item for each pair.
kernel void bitonic_pass(global uint* keys, uint pairs, uint run, uint stride) {
    const uint pair = get_global_id(0);
    if (pair < pairs) {
        const uint low = 2 * pair - (pair & (stride - 1));
        const uint smaller = min(keys[low], keys[low + stride]);
        const uint larger = max(keys[low], keys[low + stride]);
        const bool ascending = (low & run) == 0;
        keys[low] = ascending ? smaller : larger;
        keys[low + stride] = ascending ? larger : smaller;
    }
}

// The first half of a product with padded rows: every entry times its element of x.
kernel void gather(global const uint* columns, global const float* values, global const float* x,
                   global float* terms, uint entries) {
    const uint entry = get_global_id(0);
    if (entry < entries) {
        terms[entry] = values[entry] * x[columns[entry]];
    }
}

// The second half. Entries are stored slot by slot, so that neighbouring rows read neighbouring words.
kernel void sum_rows(global const float* terms, global float* y, uint rows, uint width) {
    const uint row = get_global_id(0);
    if (row < rows) {
        float sum = 0;
        for (uint slot = 0; slot < width; ++slot) {
            sum += terms[slot * rows + row];
        }
        y[row] = sum;
    }
}

// Writes the sum over the work-group, whose size is a power of two.
void sum_group(float own, local float* scratch, global float* total) {
    const uint item = get_local_id(0);
    scratch[item] = own;
    for (uint active = get_local_size(0) / 2; active > 0; active /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < active) {
            scratch[item] += scratch[item + active];
        }
    }
    if (item == 0) {
        *total = scratch[0];
    }
}

// Each work-group's share of a dot product.
kernel void dot_parts(global const float* a, global const float* b, global float* parts, uint count,
                      uint each, local float* scratch) {
    const uint first = get_group_id(0) * get_local_size(0) * each + get_local_id(0);
    float sum = 0;
    for (uint turn = 0; turn < each; ++turn) {
        const uint at = first + turn * get_local_size(0);
        sum += at < count ? a[at] * b[at] : 0;
    }
    sum_group(sum, scratch, parts + get_group_id(0));
}

// Launched as one work-group.
kernel void sum_parts(global const float* parts, uint count, global float* total, local float* scratch) {
    float sum = 0;
    for (uint at = get_local_id(0); at < count; at += get_local_size(0)) {
        sum += parts[at];
    }
    sum_group(sum, scratch, total);
}

// Moves the solution along the direction, and updates the residual to match.
kernel void advance(global float* solution, global float* residual, global const float* direction,
                    global const float* product, global const float* norm, global const float* curvature,
                    uint rows) {
    const uint row = get_global_id(0);
    if (row < rows) {
        const float length = *norm / *curvature;
        solution[row] += length * direction[row];
        residual[row] -= length * product[row];
    }
}

kernel void redirect(global float* direction, global const float* residual, global const float* norm,
                     global const float* previous_norm, uint rows) {
    const uint row = get_global_id(0);
    if (row < rows) {
        direction[row] = residual[row] + *norm / *previous_norm * direction[row];
    }
}

#ifdef __IMAGE_SUPPORT__
// As gain.cl, on a square image whose side is a power of two.
kernel void gain_image(read_only image2d_t input, write_only image2d_t output, uint side, uint factor) {
    const sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    const uint pixel = get_global_id(0);
    const int2 at = (int2)(pixel & (side - 1), pixel >> (31 - clz(side)));
    if (pixel < side * side) {
        write_imageui(output, at, min((read_imageui(input, exact, at) * factor) >> 8, (uint4)255));
    }
}
#endif
