// Each work-item evaluates every built-in on one set of operands. The host defines BUILT_INS as a list of
// these blocks. Operands come from memory, so that the compiler can fold nothing, and every value is in the
// low bits of a ulong. No branch chooses the built-in: a driver that miscompiled one would fail built-ins
// that are right.
#define BUILT_IN(number, Operand, OperandBits, Result, ResultBits, expression) \
    {                                                                          \
        const uint at = number * cases + item;                                 \
        const Operand x = as_##Operand((OperandBits)operands[3 * at]);         \
        const Operand y = as_##Operand((OperandBits)operands[3 * at + 1]);     \
        const Operand z = as_##Operand((OperandBits)operands[3 * at + 2]);     \
        results[at] = as_##ResultBits((Result)(expression));                   \
    }

kernel void evaluate(global const ulong* operands, global ulong* results) {
    const uint item = get_global_id(0);
    const uint cases = get_global_size(0);
    BUILT_INS
}
