#include "lab/store/host_names.hpp"

#include <unistd.h>

#include "lab/store/device_lock.hpp"
#include "lab/store/made_store.hpp"

namespace tickproof {
namespace {

class Hosts : public MadeStore {
protected:
    Night add_night_of(const std::string& host, const std::string& hostname) const {
        Night night = made_night();
        night.summary.manifest.machine["hostname"] = hostname;
        return add_night(store, {host, "cpu"}, {}, night);
    }

    // By Slurm's job, by the machine that submits it, and by the timer.
    void expect_one_history(const std::string& host) const {
        const HostNames names(store);
        EXPECT_EQ(names.of_node("node1", "Node1.lab"), host);
        EXPECT_EQ(names.of_node("node1"), host);
        EXPECT_EQ(names.of_hostname("Node1.lab"), host);
    }
};

TEST_F(Hosts, SlurmGoesOnWithTheTimersHistory) {
    add_night_of("Node1.lab", "Node1.lab");
    expect_one_history("Node1.lab");
}

TEST_F(Hosts, TheTimerGoesOnWithSlurms) {
    add_night_of("node1", "Node1.lab");
    add_night_of("gpu07", "rack3-u12.lab");
    expect_one_history("node1");
    EXPECT_EQ(HostNames(store).of_hostname("rack3-u12.lab"), "gpu07");
}

TEST_F(Hosts, OfTwoHistoriesTheApprovedOneGoesOn) {
    const Night by_timer = add_night_of("Node1.lab", "Node1.lab");
    add_night_of("node1", "Node1.lab");
    expect_one_history("node1");
    store.approve({"Node1.lab", "cpu"}, {by_timer}, "someone");
    expect_one_history("Node1.lab");
}

TEST_F(Hosts, MachinesThatShareAShortNameStayApart) {
    add_night_of("node1.east", "node1.east");
    EXPECT_EQ(HostNames(store).of_hostname("node1.west"), "node1.west");
    EXPECT_EQ(HostNames(store).of_node("node1", "node1.west"), "node1");
    add_night_of("node1", "node1.west");
    EXPECT_EQ(HostNames(store).of_node("node1"), "node1");
    EXPECT_EQ(HostNames(store).of_hostname("node1.east"), "node1.east");
}

TEST_F(Hosts, BothNamesHaveOneLock) {
    const std::string node = "locked" + std::to_string(getpid());
    const DeviceLock by_timer({node + ".lab", "cpu"});
    expect_error_with("another tickproof", [&] { const DeviceLock by_slurm({node, "cpu"}); });
}

}  // namespace
}  // namespace tickproof
