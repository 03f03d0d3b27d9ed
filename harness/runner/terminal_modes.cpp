#include "runner/terminal_modes.hpp"

#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace tickproof {

bool takes_escapes(int descriptor) {
    const char* kind = std::getenv("TERM");
    return isatty(descriptor) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

bool takes_colour(int descriptor) {
    const char* refusal = std::getenv("NO_COLOR");
    return takes_escapes(descriptor) && (refusal == nullptr || *refusal == '\0');
}

}  // namespace tickproof
