#include <algorithm>
#include <cstdlib>
#include <set>

#include "user.hpp"

namespace tickproof::suites::user {

std::optional<std::string> Point::value_of(const std::string& axis) const {
    const auto index = static_cast<std::size_t>(std::ranges::find(user.axes, axis) - user.axes.begin());
    return index < std::min(user.axes.size(), user.values.size()) ? std::optional(user.values[index])
                                                                  : std::nullopt;
}

std::string Point::axis_words(bool with_size) const {
    std::vector<std::string> words;
    for (const std::string& axis : user.axes) {
        const std::string value = value_of(axis).value_or("");
        if (axis != "size") {
            words.push_back(fmt::format("{} {}", axis, value));
        } else if (with_size) {
            words.push_back(fmt::format("size {}", fmt::group_digits(std::atoll(value.c_str()))));
        }
    }
    return fmt::format("{}", fmt::join(words, ", "));
}

std::string Point::subject() const {
    return fmt::format("{}{}{}{}", user.kernel.empty() ? "the kernel" : user.kernel,
                       user.label.empty() ? "" : fmt::format(" ({})", user.label),
                       user.axes.empty() ? "" : " at ", axis_words());
}

std::optional<double> Point::time_ns() const {
    const std::optional<Estimate> time = warm ? warm->corrected() : std::nullopt;
    return time && std::ranges::min(time->per_process) > 0 ? std::optional(time->value) : std::nullopt;
}

Points read_points(const Readings& readings, const Biases& biases) {
    Points points;
    std::set<std::string> seen;
    for (const Job* job : readings.jobs()) {
        Point point{.user = job->workload.as<workload::UserKernel>()};
        if (!job->workload.is<workload::UserKernel>() || point.user.point.empty() ||
            !seen.insert(point.id()).second) {
            continue;
        }
        point.user.source_checksum = source_checksum(*job);
        for (const Trial* trial : readings.failed(point.id() + "/")) {
            if (std::ranges::count(std::array{Status::wrong_answer, Status::crash, Status::hang},
                                   trial->status) > 0) {
                point.fault = trial->status;
            } else if (trial->status == Status::unsupported && point.user.is_sweep() &&
                       point.user.refusal.empty() && readings.starting(point.id() + "/").empty()) {
                point.user.refusal = trial->message;
            }
        }
        if (!point.fault) {
            point.launches = read_timings(readings, point.id() + "/warm", biases);
            point.warm = total_of(point.launches);
            point.cold = total_of(read_timings(readings, point.id() + "/cold", biases));
        }
        points.push_back(std::move(point));
    }
    return points;
}

}  // namespace tickproof::suites::user
