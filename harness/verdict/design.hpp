#pragma once

namespace tickproof {

// How the two sides of a comparison were measured.
enum class Design {
    apart,        // one after the other, so that whatever drifted between them looks like a change
    interleaved,  // one run a side, whose processes alternated in randomised pairs
    files,        // apart, and each run is another tool's file of one process: see compare_files()
};

}  // namespace tickproof
