// Evaluates one built-in on one set of operands in each work-item. The host defines BUILT_INS as a list of
// these cases. Operands come from memory, so that the compiler can fold nothing, and every value sits at the
// start of an 8-byte slot.
#define BUILT_IN(number, Operand, Result, expression)             \
    case number: {                                                \
        const Operand x = *(global const Operand*)(operands);     \
        const Operand y = *(global const Operand*)(operands + 1); \
        const Operand z = *(global const Operand*)(operands + 2); \
        *(global Result*)(results + item) = (Result)(expression); \
        break;                                                    \
    }

kernel void evaluate(global const ulong* all_operands, global ulong* results, uint cases_each) {
    const uint item = get_global_id(0);
    global const ulong* operands = all_operands + 3 * item;
    // Items that only fill the last work-group match no case.
    switch (item / cases_each) { BUILT_INS }
}
