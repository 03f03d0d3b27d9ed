#include <gmock/gmock.h>

#include "support/fake_machines.hpp"
#include "support/fake_root.hpp"
#include "tools/doctor/machine.hpp"

namespace tickproof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(MachineCheckup, AdvisesOnlyOnSettingsThatBlurTimings) {
    const FakeRoot root;
    const auto checkup_with = [&](const std::string& clocksource, const std::string& governor) {
        root.write("sys/devices/system/clocksource/clocksource0/current_clocksource", clocksource);
        root.write("sys/devices/system/cpu/cpufreq/policy0/scaling_governor", governor);
        return check_machine(root.path());
    };
    const Checkup poor = checkup_with("hpet", "ondemand");
    EXPECT_THAT(poor.at(0).remedy, testing::HasSubstr("dmesg"));
    EXPECT_THAT(poor.at(1).remedy, testing::HasSubstr("echo performance"));
    const Checkup good = checkup_with("kvm-clock", "performance");
    EXPECT_FALSE(good.at(0).is_gap());
    EXPECT_FALSE(good.at(1).is_gap());
}

TEST(CountingInAGuest, TheCheckupGivesOneLineToEachState) {
    FakeMachine guest(FakeCpu::guest);
    std::vector<std::string> gaps;
    std::vector<std::string> others;
    for (const Observation& observation : check_counters(guest.host())) {
        (observation.is_gap() ? gaps : others).push_back(observation.text);
    }
    EXPECT_THAT(others, ElementsAre(HasSubstr("page-faults, msr/tsc/: counted.")));
    EXPECT_THAT(gaps,
                testing::Contains(HasSubstr("cycles, instructions, fp-operations: not counted (hardware)")));
}

}  // namespace
}  // namespace tickproof
