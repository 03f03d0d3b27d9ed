#include "compare/change_groups.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "compare/headline.hpp"
#include "model/units.hpp"
#include "model/workloads.hpp"
#include "runs/judge/metrics.hpp"

namespace tickproof {
namespace {

// Two movements are of a size when neither is this many times the other.
constexpr double alike_factor = 1.35;

// Why a metric is in its group, strongest first.
enum class Kinship { leader, place, same_case, amount, factor };

struct MovedMetric {
    const Change* change = nullptr;
    Place place = Place::unknown;
    std::string case_id;
    Kinship kinship = Kinship::leader;

    Outcome direction() const {
        return (change->new_value > change->old_value) != change->higher_is_better ? Outcome::worse
                                                                                   : Outcome::better;
    }
    bool undecided() const { return change->outcome == Outcome::inconclusive; }
    bool is_speed() const { return change->aspect == Aspect::level || change->aspect == Aspect::mean; }
    double added_ns() const {
        return change->unit == "ns" ? std::abs(*change->new_value - *change->old_value) : NAN;
    }
    double log_factor() const { return change->ratio > 0 ? std::abs(std::log(*change->ratio)) : NAN; }
};

// The first leads.
using Kin = std::vector<MovedMetric>;

// A case has only its host time, so nothing places its change but what it runs.
Place place_of_work(const Job& job) {
    return job.workload.is<workload::Transfer>() ? Place::transfer
           : job.workload.is<workload::Builds>() ? Place::build
                                                 : Place::unknown;
}

std::vector<MovedMetric> moved_metrics(const Changes& changes, const Side& candidate) {
    std::map<std::string_view, std::string_view> cases;
    std::map<std::string, Place> places;
    std::map<std::string_view, Place> declared;
    for (const JudgedRun& run : candidate) {
        for (const Metric& metric : run.judgement.case_metrics) {
            cases[metric.rule.id] = metric.rule.case_id;
        }
        for (const Metric& metric : run.judgement.metrics) {
            declared[metric.rule.id] = metric.rule.place;
        }
        for (const Job& job : run.manifest.jobs) {
            places[case_id(job)] = place_of_work(job);
        }
    }
    std::vector<MovedMetric> moved;
    for (const Change& change : changes) {
        if (change.fault || change.aspect == Aspect::finding || !change.old_value || !change.new_value ||
            !(change.fails() || change.outcome == Outcome::better ||
              (change.blocks_a_pass() && change.outcome == Outcome::inconclusive))) {
            continue;
        }
        MovedMetric& metric = moved.emplace_back(MovedMetric{&change, change.place});
        if (const auto found = cases.find(change.id); found != cases.end()) {
            metric.case_id = found->second;
            metric.place = metric.place == Place::unknown ? places[metric.case_id] : metric.place;
        } else if (metric.undecided()) {
            metric.place = declared[change.id];  // only a change that is shown gets placed
        }
    }
    return moved;
}

bool of_a_size(double one, double other) {
    return one < alike_factor * other && other < alike_factor * one;
}

// A cost of each command adds the same time to all that have one, and a slower device multiplies their times.
std::optional<Kinship> kinship_of(const MovedMetric& metric, const Kin& kin) {
    const MovedMetric& leader = kin.front();
    const auto lies_in = [&](std::initializer_list<Place> places) {
        return leader.place == Place::unknown || std::ranges::count(places, leader.place) > 0;
    };
    if (metric.direction() != leader.direction()) {
        return std::nullopt;
    }
    if (metric.place != Place::unknown) {
        return metric.place == leader.place ? std::optional(Kinship::place) : std::nullopt;
    }
    if (!metric.case_id.empty() && std::ranges::count(kin, metric.case_id, &MovedMetric::case_id) > 0) {
        return Kinship::same_case;
    }
    // Size is weak evidence: it is none about noise, and must not hide a metric behind a lesser one.
    if (!metric.is_speed() || !leader.is_speed() || leader.undecided() || metric.change < leader.change) {
        return std::nullopt;
    }
    // Where the times are alike both hold, and a factor says less.
    if (lies_in({Place::enqueue, Place::queue, Place::wake_up}) &&
        of_a_size(metric.added_ns(), leader.added_ns())) {
        return Kinship::amount;
    }
    if (lies_in({Place::execution, Place::gpu_clock}) &&
        of_a_size(metric.log_factor(), leader.log_factor())) {
        return Kinship::factor;
    }
    return std::nullopt;
}

void join_closest(MovedMetric metric, std::vector<Kin>& groups) {
    if (metric.undecided() && metric.direction() == Outcome::better) {
        return;
    }
    Kin* closest = nullptr;
    for (Kin& kin : groups) {
        const std::optional<Kinship> kinship = kinship_of(metric, kin);
        if (kinship && (closest == nullptr || *kinship < metric.kinship)) {
            closest = &kin;
            metric.kinship = *kinship;
        }
    }
    if (closest != nullptr) {
        closest->push_back(std::move(metric));
    } else if (!metric.undecided() || metric.place != Place::unknown || !metric.case_id.empty()) {
        groups.push_back({std::move(metric)});
    }
}

// What a place's getting worse, and better, is called.
std::array<const char*, 2> titles_of(Place place) {
    switch (place) {
        case Place::build:
            return {"programs take longer to build", "programs build faster"};
        case Place::enqueue:
            return {"the enqueue call takes longer", "the enqueue call is faster"};
        case Place::queue:
            return {"commands spend longer in the queue", "commands pass the queue faster"};
        case Place::execution:
            return {"kernels take longer", "kernels run faster"};
        case Place::wake_up:
            return {"waiting for a command costs more", "waiting for a command costs less"};
        case Place::transfer:
            return {"transfers take longer", "transfers are faster"};
        case Place::gpu_clock:
            return {"kernels slowed with the GPU's clock", "kernels sped up with the GPU's clock"};
        case Place::timer:
            return {"a timer's readings got worse", "a timer's readings got better"};
        case Place::counter:
            return {"counters got worse", "counters got better"};
        case Place::driver_calls:
            return {"driver calls take longer", "driver calls take less time"};
        case Place::host:
            return {"the host's own code takes longer", "the host's own code takes less time"};
        case Place::unknown:
            break;
    }
    return {};
}

std::string group_clause(const Kin& kin) {
    const MovedMetric& leader = kin.front();
    const bool worse = leader.direction() == Outcome::worse;
    if (leader.place != Place::unknown) {
        return titles_of(leader.place).at(worse ? 0 : 1);
    }
    if (kin.size() == 1) {
        return movement_clause(*leader.change);
    }
    const auto all_are = [&](auto alike) { return std::ranges::all_of(kin, alike); };
    if (!leader.case_id.empty() &&
        all_are([&](const MovedMetric& metric) { return metric.case_id == leader.case_id; })) {
        return fmt::format("the case {} {}", leader.case_id, worse ? "takes longer" : "is faster");
    }
    if (all_are(
            [&](const MovedMetric& metric) { return of_a_size(metric.log_factor(), leader.log_factor()); })) {
        const double factor = std::exp(leader.log_factor());
        return factor >= 2
                   ? fmt::format("work is about {} times {}", show_number(factor),
                                 worse ? "slower" : "faster")
                   : fmt::format("work takes about {} {}", show_percent(worse ? factor - 1 : 1 - 1 / factor),
                                 worse ? "longer" : "less time");
    }
    if (all_are([&](const MovedMetric& metric) { return metric.kinship != Kinship::factor; })) {
        return fmt::format("times {} by about {} each", worse ? "rose" : "fell",
                           show_time(leader.added_ns()));
    }
    return worse ? "several times rose alike" : "several times fell alike";
}

std::string group_basis(const Kin& kin) {
    constexpr std::array reasons{std::pair(Kinship::place, "in the same part of the work"),
                                 std::pair(Kinship::same_case, "of the same test case"),
                                 std::pair(Kinship::amount, "that moved by about as much time"),
                                 std::pair(Kinship::factor, "that moved by about the same factor")};
    std::vector<std::string> clauses;
    for (const auto& [kinship, reason] : reasons) {
        if (const auto count = std::ranges::count(kin, kinship, &MovedMetric::kinship); count > 0) {
            clauses.push_back(fmt::format("{} {}", show_count(count, "metric"), reason));
        }
    }
    return clauses.empty()
               ? ""
               : fmt::format(
                     "The first metric is the clearest. Grouped with it: {}.{}", fmt::join(clauses, "; "),
                     kin.front().place == Place::unknown ? " The readings do not show where the change arose."
                                                         : "");
}

}  // namespace

ChangeGroups group_changes(const Changes& changes, const Side& candidate) {
    std::vector<MovedMetric> moved = moved_metrics(changes, candidate);
    // Those that can found a group with a known place go first, and the undecided last.
    std::ranges::stable_sort(moved, {}, [](const MovedMetric& metric) {
        return std::pair(metric.undecided(), metric.place == Place::unknown);
    });
    std::vector<Kin> kindred;
    for (MovedMetric& metric : moved) {
        join_closest(std::move(metric), kindred);
    }
    std::erase_if(kindred, [](const Kin& kin) { return kin.front().undecided() && kin.size() == 1; });
    std::ranges::sort(kindred, {}, [](const Kin& kin) { return kin.front().change; });

    ChangeGroups groups;
    for (const Kin& kin : kindred) {
        ChangeGroup& group = groups.emplace_back(ChangeGroup{
            .outcome = kin.front().change->outcome,
            .place = kin.front().place,
            .title = kin.front().undecided()
                         ? fmt::format("It is unclear whether {}, beyond the tolerance", group_clause(kin))
                         : capitalised(group_clause(kin)),
            .basis = group_basis(kin)});
        std::ranges::transform(kin, std::back_inserter(group.ids),
                               [](const MovedMetric& metric) { return metric.change->id; });
    }
    return groups;
}

}  // namespace tickproof
