#include "model/trial.hpp"

namespace tickproof {
namespace {

std::optional<double> between(const Sample& sample, Stamp from, Stamp to) {
    if (!sample.stamps || !(*sample.stamps)[from] || !(*sample.stamps)[to]) {
        return std::nullopt;
    }
    return static_cast<double>(elapsed(*(*sample.stamps)[from], *(*sample.stamps)[to]));
}

}  // namespace

std::optional<double> read(const Sample& sample, Channel channel) {
    switch (channel) {
        case Channel::host:
            return static_cast<double>(sample.host_end_ns - sample.host_begin_ns);
        case Channel::enqueue:
            return static_cast<double>(sample.host_enqueued_ns - sample.host_begin_ns);
        case Channel::event:
            return sample.duration_ns ? static_cast<double>(*sample.duration_ns)
                                      : between(sample, Stamp::start, Stamp::end);
        case Channel::submit_delay:
            return between(sample, Stamp::queued, Stamp::submit);
        case Channel::start_delay:
            return between(sample, Stamp::queued, Stamp::start);
    }
    return std::nullopt;
}

std::vector<std::string_view> throttle_names(unsigned throttles) {
    std::vector<std::string_view> names;
    for (const Throttle reason : {Throttle::power, Throttle::thermal, Throttle::other}) {
        if ((throttles & throttle_bit(reason)) != 0) {
            names.push_back(name_of(reason));
        }
    }
    return names;
}

}  // namespace tickproof
