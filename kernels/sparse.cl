// y = A x for a matrix in compressed sparse rows. A work-group takes 256 rows. All its items read the rows'
// entries side by side, which memory likes, and then each adds up its own row from local memory.
#define ROWS_A_GROUP 256
#define ENTRIES_AN_ITEM 8
#define CHUNK (ROWS_A_GROUP * ENTRIES_AN_ITEM)

kernel __attribute__((reqd_work_group_size(ROWS_A_GROUP, 1, 1))) void csr_product(
    global const uint* restrict row_starts, global const uint* restrict columns,
    global const float* restrict values, global const float* restrict x, global float* restrict y,
    uint rows) {
    local float products[CHUNK];
    const uint item = get_local_id(0);
    const uint row = get_global_id(0);
    const uint first_row = get_group_id(0) * ROWS_A_GROUP;
    const uint group_end = row_starts[min(first_row + ROWS_A_GROUP, rows)];
    const uint begin = row_starts[min(row, rows)];
    const uint end = row_starts[min(row + 1, rows)];
    float sum = 0;
    for (uint chunk = row_starts[first_row]; chunk < group_end; chunk += CHUNK) {
#pragma unroll
        for (uint part = 0; part < CHUNK; part += ROWS_A_GROUP) {
            // Past the end it reads the last entry again, since a branch would keep the loads from
            // overlapping.
            const uint entry = min(chunk + part + item, group_end - 1);
            products[part + item] = values[entry] * x[columns[entry]];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint entry = max(begin, chunk); entry < min(end, chunk + CHUNK); ++entry) {
            sum += products[entry - chunk];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < rows) {
        y[row] = sum;
    }
}
