// A new salt makes a program that no build cache has seen.
#ifndef SALT
#define SALT 1u
#endif

#define ONE_STEP(x) scramble((x) + SALT)
#define FOUR_STEPS(x) ONE_STEP(ONE_STEP(ONE_STEP(ONE_STEP(x))))

uint sixteen_steps(uint x) {
    return FOUR_STEPS(FOUR_STEPS(FOUR_STEPS(FOUR_STEPS(x))));
}

// Each launch goes on from the last, so a lost or repeated launch changes the answer.
kernel void advance(global uint* state, uint steps) {
    uint value = *state;
    // Written out, because some software renderers end every loop after 65,535 turns.
    for (uint turn = 0; turn < steps / 64; ++turn) {
        value = sixteen_steps(sixteen_steps(sixteen_steps(sixteen_steps(value))));
    }
    for (uint taken = 0; taken < steps % 64; ++taken) {
        value = ONE_STEP(value);
    }
    *state = value;
}
