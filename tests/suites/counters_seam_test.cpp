// The counters suite from the system calls up: a fake kernel counts, and the real collector feeds the real
// judge.
#include <gmock/gmock.h>

#include "counters/counters.hpp"
#include "counters/papi_counters.hpp"
#include "suites/judged_counters.hpp"
#include "suites/simulated_pmu.hpp"
#include "support/fake_machines.hpp"

namespace tickproof::suites::counters_seam {
namespace {

using simulation::Occasion;
using simulation::SimulatedPmu;
using testing::ElementsAre;
using testing::IsEmpty;
using Counter = FakePerf::Counter;

// What the hardware answers to. Any other memory or raw event counts nothing.
struct Hardware {
    const char* name;
    FakeCpu cpu;
    int sockets;
    int boxes_a_socket;
    std::uint64_t read_config;
    std::uint64_t write_config;
    std::uint64_t arithmetic_config;
    int schedulers = 1;  // each counts its share of a box's traffic under the next event number
};

constexpr std::array machines{
    Hardware{"CascadeLake", FakeCpu::cascade_lake, 2, 6, 0x304, 0xc04, 0x1c7},
    Hardware{"IceLake", FakeCpu::ice_lake, 2, 8, 0xf04, 0x3004, 0x1c7},
    Hardware{"GraniteRapids", FakeCpu::granite_rapids_2025, 2, 2, 0xcf05, 0xf005, 0x1c7, 2},
    Hardware{"Zen4", FakeCpu::zen4, 2, 2, 0x10a, 0x20a, 0xf03},
    Hardware{"Hybrid", FakeCpu::hybrid, 1, 2, 0x20ff, 0x30ff, 0x1c7}};

bool is_generic(const Counter& counter, std::uint32_t event) {
    return counter.attributes.type == PERF_TYPE_HARDWARE &&
           static_cast<std::uint32_t>(counter.attributes.config) == event;
}

class CountersSeam : public testing::TestWithParam<Hardware>, protected simulation::JudgedCounters {
protected:
    void judge() {
        SimulatedPmu pmu;
        pmu.collect = [&](const Events& events, const Occasion& at) { return collect(events, at); };
        found = simulation::judge_counters(pmu.run());
        open_.reset();
    }

    FakeMachine machine{GetParam().cpu};
    std::function<double(const Counter&, const Occasion&, double)> bend = [](const Counter&, const Occasion&,
                                                                             double truth) { return truth; };
    double core_share = 1;  // what other users of the core PMU leave

private:
    std::vector<Count> collect(const Events& events, const Occasion& at) {
        if (is_papi_event(events.front())) {
            return {{.event = events.front(), .reason = "PAPI makes its own system calls."}};
        }
        if (!open_ || events != open_events_) {
            open_.reset();
            machine.perf.counters.clear();
            open_ = open_counters(events, {}, machine.host());
            open_events_ = events;
        }
        share_the_cores(at.block);
        open_->start();
        machine.perf.advance(SimulatedPmu::window_ns,
                             [&](const Counter& counter) { return bend(counter, at, truth(counter, at)); });
        Trial trial;
        open_->stop(trial);
        return trial.counts;
    }

    // On the hybrid CPU the blocks take turns: on a performance core, on both kinds, on an efficiency core.
    void share_the_cores(int block) {
        if (GetParam().cpu == FakeCpu::hybrid) {
            const double on_atom = block % 3 / 2.0;
            machine.run_on({{"cpu_atom", on_atom}, {"cpu_core", 1 - on_atom}});
        }
        machine.perf.read_ns = SimulatedPmu::window_ns / 100;
        machine.perf.running_share = [this](const Counter& leader) {
            return leader.is_generic() || leader.pmu() == PERF_TYPE_RAW ? core_share : 1;
        };
    }

    double truth(const Counter& counter, const Occasion& at) const {
        const std::string work = at.job.workload.as<workload::KnownWork>().work;
        const auto size = static_cast<double>(at.size);
        if (counter.cpu >= 0) {
            const std::uint64_t config = work == "read" ? GetParam().read_config : GetParam().write_config;
            const int socket = counter.cpu / FakeMachine::second_socket_cpu;
            const bool sees = counter.attributes.config >= config &&
                              counter.attributes.config < config + GetParam().schedulers &&
                              socket == at.job.workload.as<workload::KnownWork>().socket.value_or(0);
            return sees ? size / 64 / GetParam().boxes_a_socket / GetParam().schedulers : 0;
        }
        if (counter.attributes.type == PERF_TYPE_RAW) {
            return counter.attributes.config == GetParam().arithmetic_config ? 4 * size : 0;
        }
        return SimulatedPmu::true_rate(event_of(counter), work) * size;
    }

    // Empty for the events that happen once for each unit of work.
    std::string event_of(const Counter& counter) const {
        const perf_event_attr& attributes = counter.attributes;
        const std::string scope =
            std::string(attributes.exclude_kernel ? ":u" : "") + (attributes.exclude_user ? ":k" : "");
        if (attributes.type == PERF_TYPE_SOFTWARE && attributes.config == PERF_COUNT_SW_PAGE_FAULTS) {
            return "page-faults" + scope;
        }
        if (is_generic(counter, PERF_COUNT_HW_INSTRUCTIONS)) {
            return "instructions" + scope;
        }
        if (is_generic(counter, PERF_COUNT_HW_BRANCH_MISSES)) {
            return "branch-misses" + scope;
        }
        return attributes.type == machine.type_of("msr") ? "msr/tsc/" : "";
    }

    Events open_events_;
    std::unique_ptr<Instrument> open_;
};

INSTANTIATE_TEST_SUITE_P(, CountersSeam, testing::ValuesIn(machines),
                         [](const auto& row) { return row.param.name; });

TEST_P(CountersSeam, AHealthyMachineStaysQuiet) {
    judge();
    EXPECT_THAT(miscounts(), IsEmpty());
    for (const char* id : {"instructions", "branches", "branch-misses", "cache-misses", "memory-read",
                           "memory-write", "page-faults", "context-switches", "task-clock", "tsc",
                           "scope/instructions", "scope/page-faults"}) {
        EXPECT_EQ(found.at(id).verdict, Grade::trusted) << found.at(id).summary;
    }
    EXPECT_EQ(found.contains("memory-read/socket1"), GetParam().sockets == 2);
    EXPECT_EQ(detail("fp-operations"), "exact");
    // Efficiency cores have no such event.
    EXPECT_EQ(found.at("fp-operations").summary.find("cpu_atom") != std::string::npos,
              GetParam().cpu == FakeCpu::hybrid);
}

TEST_P(CountersSeam, OtherArithmeticAroundTheWorkIsNoMiscount) {
    bend = [](const Counter& counter, const Occasion&, double truth) {
        return counter.attributes.type == PERF_TYPE_RAW ? truth + 100'000 : truth;
    };
    judge();
    EXPECT_THAT(miscounts(), IsEmpty());
    EXPECT_EQ(found.at("fp-operations").verdict, Grade::limited);
}

TEST_P(CountersSeam, UnscheduledPartOfTheTimeIsMultiplexed) {
    core_share = 0.4;
    judge();
    EXPECT_THAT(miscounts(), IsEmpty());
    EXPECT_EQ(detail("instructions"), "multiplexed");
    EXPECT_NEAR(found.at("instructions").value.value(), 1, 0.001);
}

TEST_P(CountersSeam, UnscheduledThroughoutIsNeverZero) {
    core_share = 0;
    judge();
    EXPECT_THAT(miscounts(), IsEmpty());
    EXPECT_EQ(found.at("instructions").verdict, Grade::not_measured);
    EXPECT_FALSE(found.at("instructions").value);
    EXPECT_EQ(detail("memory-read"), "exact");
}

TEST_P(CountersSeam, FarTooLowIsAMiscount) {
    bend = [](const Counter& counter, const Occasion&, double truth) {
        return is_generic(counter, PERF_COUNT_HW_BRANCH_INSTRUCTIONS) ? 395 : truth;
    };
    judge();
    EXPECT_THAT(miscounts(), ElementsAre("branches"));
}

TEST_P(CountersSeam, SixteenTimesTooHighOnceIsAMiscount) {
    bend = [](const Counter& counter, const Occasion& at, double truth) {
        const bool struck = at.process == 1 && at.block == 2 && at.size == 100'000;
        return struck && is_generic(counter, PERF_COUNT_HW_INSTRUCTIONS) ? 16 * truth : truth;
    };
    judge();
    EXPECT_THAT(miscounts(), ElementsAre("instructions"));
}

TEST_P(CountersSeam, HalvedOrDoubledTrafficIsAMiscount) {
    std::vector<std::string> expected{"memory-read"};
    if (GetParam().sockets == 2) {
        expected.insert(expected.end(), {"memory-read/socket0", "memory-read/socket1"});
    }
    for (const double factor : {0.5, 2.0}) {
        bend = [factor](const Counter& counter, const Occasion& at, double truth) {
            return counter.cpu >= 0 && at.job.workload.as<workload::KnownWork>().work == "read"
                       ? factor * truth
                       : truth;
        };
        judge();
        EXPECT_EQ(miscounts(), expected) << factor;
    }
}

TEST_P(CountersSeam, AnIgnoredScopeIsAMiscount) {
    bend = [](const Counter& counter, const Occasion& at, double truth) {
        const double total = SimulatedPmu::true_rate("instructions", "scopes") * static_cast<double>(at.size);
        return at.job.workload.as<workload::KnownWork>().work == "scopes" &&
                       is_generic(counter, PERF_COUNT_HW_INSTRUCTIONS)
                   ? total
                   : truth;
    };
    judge();
    EXPECT_THAT(miscounts(), ElementsAre("scope/instructions"));
}

TEST_P(CountersSeam, UnavailableNamesItsObstacle) {
    const auto obstacle_of = [&](const std::string& id) {
        judge();
        EXPECT_THAT(miscounts(), IsEmpty());
        EXPECT_EQ(found.at(id).verdict, Grade::not_measured);
        return detail(id, "obstacle");
    };
    machine.set_paranoid(2);
    EXPECT_EQ(obstacle_of("memory-read"), "permission");
    EXPECT_EQ(detail("instructions"), "exact");
    machine.set_paranoid(-1);
    machine.perf.slots.erase(PERF_TYPE_RAW);
    EXPECT_EQ(obstacle_of("instructions"), "hardware");
    machine.perf.open_error = ENOSYS;
    EXPECT_EQ(obstacle_of("page-faults"), "library");
}

}  // namespace
}  // namespace tickproof::suites::counters_seam
