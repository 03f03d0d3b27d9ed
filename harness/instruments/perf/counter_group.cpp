#include "instruments/perf/counter_group.hpp"

#include <cerrno>
#include <chrono>
#include <thread>

#include "model/trial.hpp"

namespace tickproof {
namespace {

constexpr std::size_t enabled_word = 1;
constexpr std::size_t running_word = 2;
constexpr std::size_t first_value_word = 3;

}  // namespace

CounterGroup::~CounterGroup() {
    for (; !descriptors_.empty(); descriptors_.pop_back()) {
        calls_.close(descriptors_.back());
    }
}

int CounterGroup::add(perf_event_attr attributes) {
    attributes.size = sizeof attributes;
    attributes.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.disabled = empty() ? 1 : 0;
    const int descriptor = calls_.open(attributes, thread_, cpu_, empty() ? -1 : descriptors_.front());
    if (descriptor < 0) {
        return descriptor;
    }
    descriptors_.push_back(descriptor);
    before_.words.resize(first_value_word + descriptors_.size());
    after_.words.resize(before_.words.size());
    return static_cast<int>(descriptors_.size()) - 1;
}

// While a thread starts or exits, its copy of the group is incomplete and the kernel answers ECHILD.
void CounterGroup::read_again(Snapshot& snapshot) {
    constexpr int most_tries = 1000;
    constexpr std::chrono::microseconds pause(50);
    for (int tries = 0; snapshot.bytes_read == -ECHILD && tries < most_tries; ++tries) {
        std::this_thread::sleep_for(pause);
        snapshot.bytes_read = calls_.read(descriptors_.front(), snapshot.words);
    }
}

std::optional<CounterGroup::Change> CounterGroup::change(int member) const {
    const auto bytes = static_cast<std::int64_t>(std::span(before_.words).size_bytes());
    if (before_.bytes_read != bytes || after_.bytes_read != bytes) {
        return std::nullopt;
    }
    const auto difference = [this](std::size_t word) {
        return elapsed(before_.words[word], after_.words[word]);
    };
    return Change{difference(first_value_word + member), difference(enabled_word), difference(running_word)};
}

}  // namespace tickproof
