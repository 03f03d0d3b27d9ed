#pragma once

namespace tickproof {

// Whether the descriptor is a terminal that understands escape sequences.
bool takes_escapes(int descriptor);

// It does, and the user has not set NO_COLOR.
bool takes_colour(int descriptor);

}  // namespace tickproof
