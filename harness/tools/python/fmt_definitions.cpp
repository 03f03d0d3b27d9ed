// The compiled part of fmt, so that a wheel needs no libfmt. The compiler is told to keep its inline
// functions.
#undef FMT_SHARED
#define FMT_HEADER_ONLY
#include <fmt/format.h>
