// Several workers at once, for work that is not timed.
#pragma once

#include <vector>

#include "runner/worker_process.hpp"

namespace tickproof {

struct SideBySideReply {
    std::size_t request = 0;  // its index
    int worker = 0;
    Reply reply;
};

// Deals the requests, in their order, to whichever of so many new workers is free. A worker that does not
// answer gets no more, so some may be left unasked. All have ended when it returns. Throws Interrupted.
std::vector<SideBySideReply> ask_side_by_side(const std::vector<WorkerRequest>& requests, int workers,
                                              const Environment& environment, double deadline_s);

}  // namespace tickproof
