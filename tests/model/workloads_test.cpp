#include "model/workloads.hpp"

#include <gtest/gtest.h>

namespace tickproof::workload {
namespace {

TEST(WorkloadCall, GivesBackEveryKindOfParameter) {
    const auto transfer =
        WorkloadCall(Transfer{TransferCommand::duplex, HostMemory::pageable, true}).as<Transfer>();
    EXPECT_TRUE(transfer.command == TransferCommand::duplex && transfer.memory == HostMemory::pageable);
    EXPECT_TRUE(transfer.blocking && !transfer.host_copy);
    EXPECT_FALSE(WorkloadCall(Chain{.memory = false}).as<Chain>().memory);
    EXPECT_TRUE(WorkloadCall(Chain{}).as<Chain>().memory);
    EXPECT_EQ(WorkloadCall(KnownWork{.socket = 0}).as<KnownWork>().socket, 0);
    EXPECT_EQ(WorkloadCall(KnownWork{}).as<KnownWork>().socket, std::nullopt);
    const Throughput teams{.teams = {{"1x2", {0, 3}}}};
    EXPECT_EQ(WorkloadCall(teams).as<Throughput>().teams, teams.teams);
    const CounterProbe probe{{"cycles", "page-faults"}};
    EXPECT_EQ(WorkloadCall(probe).as<CounterProbe>().events, probe.events);
}

TEST(Demand, IsWhatTheWorkloadDeclaresForThatVariant) {
    const auto of = [](const WorkloadCall& call) {
        return demand_of({.workload = call, .timing = {.variants = {{1}, {1024}}}}, 1);
    };
    EXPECT_EQ(of(Gain{}).bytes, 8192);
    EXPECT_EQ(of(Transfer{TransferCommand::map}).bytes, 0);
    EXPECT_EQ(of(ProductRate{}).operations, 2.0 * (1 << 30));
    EXPECT_EQ(of(ReadRate{.total = {4, 5}}).bytes, 32);
    EXPECT_EQ(of(Startup{}).bytes, 0);
}

}  // namespace
}  // namespace tickproof::workload
