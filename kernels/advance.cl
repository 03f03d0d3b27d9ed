// A new salt makes a program that no build cache has seen.
#ifndef SALT
#define SALT 1u
#endif

// Each launch goes on from the last, so a lost or repeated launch changes the answer.
kernel void advance(global uint* state, uint steps) {
    uint value = *state;
    for (uint taken = 0; taken < steps; ++taken) {
        value = scramble(value + SALT);
    }
    *state = value;
}
