#include "runner/side_by_side.hpp"

#include <atomic>
#include <mutex>

#include "model/parallel.hpp"

namespace tickproof {

std::vector<SideBySideReply> ask_side_by_side(const std::vector<WorkerRequest>& requests, int workers,
                                              const Environment& environment, double deadline_s) {
    std::vector<SideBySideReply> replies;
    std::mutex guard;
    std::atomic<std::size_t> next = 0;
    in_parallel(workers, [&](std::size_t number) {
        WorkerProcess worker(environment);
        for (std::size_t index = next++; index < requests.size(); index = next++) {
            Reply reply = worker.ask(requests[index], deadline_s);
            const std::scoped_lock lock(guard);
            replies.push_back({index, static_cast<int>(number), std::move(reply)});
            if (replies.back().reply.kind != Reply::Kind::answered) {
                return;
            }
        }
    });
    return replies;
}

}  // namespace tickproof
