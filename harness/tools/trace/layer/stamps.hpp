#pragma once

// Reading the stamps of recorded commands. Only take_first may be called under the mutex.

#include <limits>

#include "tools/trace/layer/tracer.hpp"

namespace tickproof::layers {

// The first commands get all four stamps, read at once. Later ones get QUEUED and SUBMIT now and then,
// which halves the calls to the driver.
constexpr std::uint64_t thorough_commands = 1024;
constexpr std::uint64_t early_stamps_period = 17;  // prime, so that it does not keep step with a loop

// With this many commands unawaited, the layer asks whether the oldest is complete; with the most, it lets
// that one go unread.
constexpr std::size_t running_before_polling = 4096;
constexpr std::size_t most_running = 65'536;

constexpr std::size_t every_command = std::numeric_limits<std::size_t>::max();

cl_int status_of(cl_event event);

// Its record is empty when there is none.
Pending take_first(std::deque<Pending>& commands);

// Releases the event.
void read_stamps(const Pending& command);

// Of commands that a wait has shown to be complete.
void harvest_finished(std::size_t most);

// Of commands that nothing has waited for, as far as the driver says that they are complete.
void poll_oldest(TracedQueue& queue, std::size_t most);

}  // namespace tickproof::layers
