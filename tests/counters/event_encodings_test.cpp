#include <gmock/gmock.h>

#include "counters/perf/libpfm.hpp"
#include "judge/counts/count_totals.hpp"
#include "model/error.hpp"
#include "support/counting.hpp"

namespace tickproof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::UnorderedElementsAreArray;

using Opened = std::tuple<std::uint32_t, std::uint64_t, int>;  // type, config and CPU

std::vector<Opened> opened_on(const FakeMachine& machine) {
    std::vector<Opened> opened;
    opened.reserve(machine.perf.counters.size());
    for (const FakePerf::Counter& counter : machine.perf.counters) {
        opened.emplace_back(counter.attributes.type, counter.attributes.config, counter.cpu);
    }
    return opened;
}

std::vector<Opened> on_both_sockets(const FakeMachine& machine, const std::string& family, int boxes,
                                    std::uint64_t config) {
    std::vector<Opened> expected;
    for (int box = 0; box < boxes; ++box) {
        for (const int cpu : {0, FakeMachine::second_socket_cpu}) {
            expected.emplace_back(machine.type_of(fmt::format("{}_{}", family, box)), config, cpu);
        }
    }
    return expected;
}

double more_on_the_second_socket(const FakePerf::Counter& counter) {
    return counter.cpu >= FakeMachine::second_socket_cpu ? 3000 : 1000;
}

TEST(Encodings, UncoreEventsOpenOnceForEachBoxAndSocket) {
    struct Row {
        FakeCpu cpu;
        std::string event;
        std::string family;
        int boxes;
        std::uint64_t config;
    };
    using enum FakeCpu;
    for (const Row& row :
         std::vector<Row>{{cascade_lake, "memory-read", "uncore_imc", 6, 0x304},
                          {cascade_lake, "memory-write", "uncore_imc", 6, 0xc04},
                          {cascade_lake, "unc_m_pmm_rpq_inserts", "uncore_imc", 6, 0xe3},
                          {cascade_lake, "UNC_M_PMM_WPQ_INSERTS", "uncore_imc", 6, 0xe7},
                          {cascade_lake, "unc_m2m_imc_reads.to_pmm", "uncore_m2m", 2, 0x837},
                          {cascade_lake, "unc_m2m_imc_writes.to_pmm", "uncore_m2m", 2, 0x2038},
                          {cascade_lake, "uncore_cha/event=0x50,umask=3/", "uncore_cha", 3, 0x350},
                          {ice_lake, "imc/CAS_COUNT_READ/", "uncore_imc", 8, 0xf04},
                          {ice_lake, "cas_count_write", "uncore_imc", 8, 0x3004},
                          {ice_lake, "uncore_imc_0/cas_count_read/", "uncore_imc", 1, 0xf04},
                          {ice_lake, "unc_m_pmm_rpq_inserts", "uncore_imc", 8, 0xe3},
                          {ice_lake, "unc_m_pmm_wpq_inserts", "uncore_imc", 8, 0xe7},
                          {ice_lake, "unc_m2m_imc_reads.to_pmm", "uncore_m2m", 2, 0x700002037},
                          {ice_lake, "unc_m2m_imc_writes.to_pmm", "uncore_m2m", 2, 0x1c00008038},
                          {ice_lake, "uncore_m2m/event=0x38,umask=0x1c80/", "uncore_m2m", 2, 0x1c00008038},
                          {ice_lake, "UNC_M_CAS_COUNT:RD", "uncore_imc", 8, 0xf04},
                          {ice_lake, "unc_cha_tor_inserts.ia_miss_drd", "uncore_cha", 3, 0xc817fe00000135},
                          {ice_lake, "unc_upi_txl_flits.all_data", "uncore_upi", 3, 0xf02},
                          {sapphire_rapids, "unc_m_cas_count.wr", "uncore_imc", 8, 0xf005},
                          {sapphire_rapids, "unc_cha_requests.reads_remote", "uncore_cha", 3, 0x250},
                          {sapphire_rapids, "unc_m2m_directory_update.any", "uncore_m2m", 2, 0x300000121},
                          {sapphire_rapids, "memory-read", "uncore_imc", 8, 0xcf05},
                          {sapphire_rapids, "unc_m_pmm_rpq_inserts", "uncore_imc", 8, 0xe3},
                          {sapphire_rapids, "unc_m_pmm_wpq_inserts", "uncore_imc", 8, 0xe7},
                          {sapphire_rapids, "unc_m2m_imc_reads.to_pmm", "uncore_m2m", 2, 0x300002024},
                          {sapphire_rapids, "unc_m2m_imc_writes.to_pmm", "uncore_m2m", 2, 0x1800008025}}) {
        SCOPED_TRACE(row.event);
        FakeMachine machine(row.cpu);
        EXPECT_TRUE(total_of(count_on(machine, {row.event}), row.event).value);
        EXPECT_THAT(opened_on(machine),
                    UnorderedElementsAreArray(on_both_sockets(machine, row.family, row.boxes, row.config)));
        for (const FakePerf::Counter& counter : machine.perf.counters) {
            EXPECT_TRUE(counter.thread == -1 && !counter.attributes.inherit && counter.closed);
        }
    }
}

TEST(Encodings, MemoryTrafficIsSummedInBytesForEachSocket) {
    for (const auto& [cpu, boxes_a_socket] : {std::pair{FakeCpu::cascade_lake, 6},
                                              {FakeCpu::ice_lake, 8},
                                              {FakeCpu::granite_rapids, 2 * 2},
                                              {FakeCpu::granite_rapids_2025, 2 * 2},
                                              {FakeCpu::sierra_forest_2025, 2 * 2},
                                              {FakeCpu::xeon_max, 8 + 4 / 2},
                                              {FakeCpu::zen4, 2}}) {
        FakeMachine machine(cpu);
        const CountTotal total =
            total_of(count_on(machine, {"memory-read"}, more_on_the_second_socket), "memory-read");
        const double bytes = boxes_a_socket * 64'000.0;
        EXPECT_EQ(total.unit, "B");
        EXPECT_EQ(total.value, 4 * bytes);
        EXPECT_THAT(total.by_socket, ElementsAre(Pair(0, bytes), Pair(1, 3 * bytes)));
    }
}

TEST(Encodings, AListedEventKeepsItsScaleAndUnit) {
    FakeMachine machine(FakeCpu::ice_lake);
    const auto counts = count_on(machine, {"package-energy", "uncore_imc/cas_count_read/"},
                                 [](const FakePerf::Counter&) { return 0x1p32; });
    EXPECT_EQ(total_of(counts, "package-energy").value, 2);
    EXPECT_EQ(total_of(counts, "package-energy").unit, "J");
    EXPECT_EQ(total_of(counts, "uncore_imc/cas_count_read/").value, 16 * 0x1p18);
    EXPECT_EQ(total_of(counts, "uncore_imc/cas_count_read/").unit, "MiB");
}

TEST(Encodings, Zen4) {
    FakeMachine machine(FakeCpu::zen4);
    const auto counts =
        count_on(machine, {"memory-write", "amd_l3/event=4,umask=0xff/", "amd_df/event=0x11f,umask=0x7fe/",
                           "cpu/event=0x18e,umask=0x1f/", "fp-operations"});
    const auto type = [&](const char* pmu) { return machine.type_of(pmu); };
    EXPECT_THAT(opened_on(machine),
                testing::ElementsAreArray(std::vector<Opened>{{type("amd_umc_0"), 0x20a, 0},
                                                              {type("amd_umc_1"), 0x20a, 0},
                                                              {type("amd_umc_2"), 0x20a, 24},
                                                              {type("amd_umc_3"), 0x20a, 24},
                                                              {type("amd_l3"), 0xff04, 0},
                                                              {type("amd_l3"), 0xff04, 8},
                                                              {type("amd_l3"), 0xff04, 24},
                                                              {type("amd_l3"), 0xff04, 32},
                                                              {type("amd_df"), 0x10700fe1f, 0},
                                                              {type("amd_df"), 0x10700fe1f, 24},
                                                              {PERF_TYPE_RAW, 0x100001f8e, -1},
                                                              {PERF_TYPE_RAW, 0xf03, -1}}));
    EXPECT_THAT(total_of(counts, "amd_l3/event=4,umask=0xff/").by_socket,
                ElementsAre(Pair(0, 2000), Pair(1, 2000)));
}

TEST(Encodings, CoreEventsInAnyCaseAndScope) {
    struct Row {
        std::string event;
        std::uint32_t type;
        std::uint64_t config;
        std::string excluded;
    };
    for (const Row& row : std::vector<Row>{
             {"Instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, ""},
             {"cycles:U", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, "k"},
             {"page-faults:k", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, "u"},
             {"branches:u:k", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, ""},
             {"LLC-store-misses", PERF_TYPE_HW_CACHE, 0x10102, ""},
             {"R01C2:u", PERF_TYPE_RAW, 0x1c2, "k"},
             {"cpu/event=0xa3,umask=4,cmask=4,edge/k", PERF_TYPE_RAW, 0x40404a3, "u"},
             {"fp-operations", PERF_TYPE_RAW, 0x1c7, ""},
             {"perf::PERF_COUNT_HW_BRANCH_MISSES", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, ""}}) {
        SCOPED_TRACE(row.event);
        FakeMachine machine(FakeCpu::cascade_lake);
        EXPECT_EQ(count_on(machine, {row.event}).at(0).raw, 1000);
        EXPECT_THAT(opened_on(machine), ElementsAre(Opened{row.type, row.config, -1}));
        const perf_event_attr& attributes = machine.perf.counters.at(0).attributes;
        EXPECT_EQ(std::string(attributes.exclude_user ? "u" : "") + (attributes.exclude_kernel ? "k" : ""),
                  row.excluded);
        EXPECT_TRUE(attributes.inherit);
    }
}

TEST(Encodings, AFieldMayLieInTheSecondConfig) {
    FakeMachine machine(FakeCpu::ice_lake);
    count_on(machine, {"cpu/event=0xb7,umask=1,offcore_rsp=0x3fbc000491/"});
    EXPECT_EQ(machine.perf.counters.at(0).attributes.config1, 0x3fbc000491);
}

TEST(Encodings, AFieldMayLieInTheFourthConfig) {
    FakeMachine machine(FakeCpu::arm);
    machine.write_pmu_file("arm_cmn_0", "format/filter", "config3:4-11");
    EXPECT_EQ(count_on(machine, {"arm_cmn/event=1,filter=0x12/"}).at(0).raw, 1000);
    EXPECT_EQ(machine.perf.counters.at(0).attributes.config3, 0x120);
    machine.perf.takes_config3 = false;
    EXPECT_THAT(count_on(machine, {"arm_cmn/event=1,config3=1/"}).at(0).remedy, HasSubstr("6.3"));
    EXPECT_EQ(count_on(machine, {"arm_cmn/event=1/"}).at(0).raw, 1000);
}

TEST(Encodings, TheKernelGetsTheFourthConfigAtByte128) {
    PerfAttributes attributes{};
    attributes.config = 5;
    attributes.config3 = 7;
    const AttributeWords words = attribute_words(attributes);
    EXPECT_EQ(words.at(0) >> 32U, 136);
    EXPECT_EQ(words.at(1), 5);
    EXPECT_EQ(words.at(128 / 8), 7);
}

TEST(Encodings, ASnapshotIsALevelAndIsNeitherSubtractedNorScaledNorShared) {
    FakeMachine machine(FakeCpu::arm);
    machine.write_pmu_file("arm_cmn_0", "events/occupancy", "event=0x7");
    machine.write_pmu_file("arm_cmn_0", "events/occupancy.snapshot", "1");
    machine.perf.running_share = [](const FakePerf::Counter&) { return 0.5; };
    const auto counts =
        count_on(machine, {"occupancy", "arm_cmn/event=7/"}, [](const FakePerf::Counter&) { return 48; });
    const CountTotal level = total_of(counts, "occupancy");
    EXPECT_EQ(level.value, machine.perf.counters.at(0).value);
    EXPECT_EQ(total_of(counts, "arm_cmn/event=7/").value, 48);
    CountTally tally;
    tally.add(std::vector{level, level}, 100);
    EXPECT_THAT(tally.values, ElementsAre(level.value));
}

TEST(Encodings, HighBandwidthMemoryIsCountedUnderEitherNameOrNotAtAll) {
    FakeMachine machine(FakeCpu::xeon_max);
    const auto bytes = [&] { return total_of(count_on(machine, {"memory-write"}), "memory-write"); };
    const std::optional<double> unnamed = bytes().value;
    EXPECT_EQ(unnamed, 2 * (8 * 64'000 + 4 * 32'000));
    const std::filesystem::path folder = machine.root.path() / "sys/bus/event_source/devices";
    for (int box = 0; box < 4; ++box) {
        std::filesystem::rename(folder / fmt::format("uncore_type_14_{}", box),
                                folder / fmt::format("uncore_hbm_{}", box));
    }
    EXPECT_EQ(bytes().value, unnamed);
    for (int box = 0; box < 4; ++box) {
        machine.remove_pmu(fmt::format("uncore_hbm_{}", box));
    }
    EXPECT_THAT(bytes().reason, HasSubstr("HBM"));
}

TEST(Encodings, AHybridCpuCountsOnEachKindOfCoreAndSumsUnscaled) {
    FakeMachine machine(FakeCpu::hybrid);
    const std::uint64_t atom = machine.type_of("cpu_atom");
    machine.run_on({{"cpu_atom", 0.25}, {"cpu_core", 0.75}});
    const auto counts = count_on(machine, {"instructions", "r1c2"});
    EXPECT_THAT(opened_on(machine), ElementsAre(Opened{PERF_TYPE_HARDWARE, atom << 32U | 1U, -1},
                                                Opened{PERF_TYPE_HARDWARE, 0x400000001, -1},
                                                Opened{atom, 0x1c2, -1}, Opened{PERF_TYPE_RAW, 0x1c2, -1}));
    EXPECT_EQ(total_of(counts, "instructions").value, 1000);
    EXPECT_EQ(total_of(counts, "instructions").running_share, 1);
    EXPECT_EQ(total_of(count_on(machine, {"memory-read"}), "memory-read").value, 2 * 64'000);
}

TEST(Encodings, BigAndLittleArmCoresAreAHybridCpuToo) {
    FakeMachine machine(FakeCpu::big_little);
    machine.run_on({{"armv8_cortex_a55", 0.5}, {"armv8_cortex_a76", 0.5}});
    const auto counts = count_on(machine, {"instructions"});
    EXPECT_EQ(counts.size(), 2U);
    EXPECT_EQ(total_of(counts, "instructions").value, 1000);
    EXPECT_EQ(total_of(counts, "instructions").running_share, 1);
}

TEST(Encodings, AnArmCoreThatLacksAnEventStillHasAPmu) {
    FakeMachine machine(FakeCpu::arm);
    EXPECT_EQ(count_on(machine, {"cpu/event=8/"}).at(0).raw, 1000);
    machine.perf.open_error = ENOENT;
    EXPECT_THAT(count_on(machine, {"ref-cycles"}).at(0).reason, HasSubstr("no such event"));
}

TEST(Encodings, AListedEventMayLeaveAFieldToTheUser) {
    FakeMachine machine(FakeCpu::arm);
    count_on(machine, {"arm_cmn/flits,port=3/"});
    EXPECT_THAT(opened_on(machine), ElementsAre(Opened{machine.type_of("arm_cmn_0"), 0x302, 0}));
    EXPECT_THAT(count_on(machine, {"arm_cmn/flits/"}).at(0).reason, HasSubstr("flits,port=N"));
}

TEST(Encodings, PapiIsNotAskedOnAHybridCpu) {
    FakeMachine machine(FakeCpu::hybrid);
    EXPECT_THAT(count_on(machine, {"PAPI_TOT_INS"}).at(0).reason, HasSubstr("kinds of core"));
}

TEST(Encodings, WorkOnEfficiencyCoresIsNeverZero) {
    FakeMachine machine(FakeCpu::hybrid);
    machine.run_on({{"cpu_atom", 1}, {"cpu_core", 0}});
    const auto counts = count_on(machine, {"instructions", "cpu_core/instructions/"});
    EXPECT_EQ(total_of(counts, "instructions").value, 1000);
    EXPECT_EQ(total_of(counts, "cpu_core/instructions/").value, std::nullopt);
    EXPECT_THAT(total_of(counts, "cpu_core/instructions/").remedy, HasSubstr("taskset"));
}

TEST(EventNames, WhatOnlyThisMachineLacksPassesAndIsNotMeasured) {
    for (const auto& [cpu, event] :
         std::vector<std::pair<FakeCpu, std::string>>{{FakeCpu::skylake, "unc_m_pmm_wpq_inserts"},
                                                      {FakeCpu::zen4, "unc_m2m_imc_reads.to_pmm"},
                                                      {FakeCpu::guest, "memory-read"},
                                                      {FakeCpu::guest, "msr/smi/"},
                                                      {FakeCpu::guest, "r1c2"},
                                                      {FakeCpu::guest, "uncore_imc/cas_count_read/"},
                                                      {FakeCpu::guest, "amd_df/event=1/"},
                                                      {FakeCpu::guest, "inst_retired.any_p"},
                                                      {FakeCpu::guest, "unc_m_cas_count.rd"},
                                                      {FakeCpu::ice_lake, "knl::UOPS_RETIRED:ALL"},
                                                      {FakeCpu::ice_lake, "context-switches:u"},
                                                      {FakeCpu::ice_lake, "task-clock:k"},
                                                      {FakeCpu::ice_lake, "memory-read:u"}}) {
        SCOPED_TRACE(event);
        FakeMachine machine(cpu);
        EXPECT_NO_THROW(check_event_names({event}, machine.host()));
        const Count count = count_on(machine, {event}).at(0);
        EXPECT_TRUE(!count.raw && count.obstacle && !count.reason.empty() && !count.remedy.empty());
    }
}

std::string complaint_about(const Events& events) {
    FakeMachine machine(FakeCpu::ice_lake);
    try {
        check_event_names(events, machine.host());
    } catch (const Error& error) {
        return fmt::format("{} {}", error.what(), error.remedy());
    }
    return "";
}

TEST(EventNames, AMisspeltOneGetsTheNearest) {
    EXPECT_THAT(complaint_about({"cycles", "instrucions"}), HasSubstr("are instructions,"));
    EXPECT_THAT(complaint_about({"unc_m_pmm_wpq_insert"}), HasSubstr("are unc_m_pmm_wpq_inserts,"));
    EXPECT_THAT(complaint_about({"inst_retired.anyp"}), HasSubstr("inst_retired.any_p"));
    EXPECT_THAT(complaint_about({"msr/tcs/"}), HasSubstr("msr/tsc/"));
    EXPECT_THAT(complaint_about({"mrs/tsc/"}), HasSubstr("msr/tsc/"));
    EXPECT_THAT(complaint_about({"gpu-dram-raed"}), HasSubstr("are gpu-dram-read,"));
    EXPECT_THAT(complaint_about({"papi_tot_inz"}), HasSubstr("PAPI_TOT_INS"));
    EXPECT_EQ(complaint_about({"papi_tot_ins", "papi:INST_RETIRED:ANY_P", "gpu-cycles"}), "");
}

TEST(EventNames, AnUncoreNameThatLibpfmLacksIsNotBlamedOnTheHardware) {
    if (libpfm_encoding("unc_m_power_self_refresh") || libpfm_encoding("unc_m_cas_count.rd")) {
        GTEST_SKIP() << "libpfm4 knows this machine's uncore";
    }
    FakeMachine machine(FakeCpu::ice_lake);
    const Count count = count_on(machine, {"unc_m_power_self_refresh"}).at(0);
    EXPECT_EQ(count.obstacle, Obstacle::library);
    EXPECT_THAT(count.remedy, HasSubstr("uncore_imc/event="));
    EXPECT_THAT(complaint_about({"unc_cha_no_such_name"}), HasSubstr("perf list --details"));
    EXPECT_THAT(complaint_about({"unc_cha_tor_inserts.ia_miss_drd_ddx"}), HasSubstr("ia_miss_drd_ddr"));

    FakeMachine other_vendor(FakeCpu::zen4);
    EXPECT_EQ(count_on(other_vendor, {"unc_m_power_self_refresh"}).at(0).obstacle, Obstacle::hardware);
}

TEST(EventNames, RemediesOnArmNameNothingOfX86) {
    FakeMachine machine(FakeCpu::arm);
    for (const Count& count : count_on(machine, {"memory-read", "package-energy", "fp-operations", "msr/tsc/",
                                                 "uncore_imc/cas_count_read/", "arm_dsu/event=1/",
                                                 "hisi_sccl1_ddrc0/event=1/", "unc_m_cas_count.rd"})) {
        EXPECT_FALSE(count.raw || count.remedy.empty()) << count.event;
        EXPECT_THAT(count.remedy, testing::Not(testing::ContainsRegex("-uncore|rapl|umask|Check the name")))
            << count.event;
    }
    const Count traffic = count_on(machine, {"memory-read"}).at(0);
    EXPECT_EQ(traffic.obstacle, Obstacle::library);
    EXPECT_THAT(traffic.remedy, HasSubstr("arm_cmn"));
    machine.remove_pmu("arm_cmn_0");
    EXPECT_EQ(count_on(machine, {"memory-read"}).at(0).obstacle, Obstacle::hardware);
}

TEST(EventNames, MalformedOnesAreRefused) {
    EXPECT_THAT(complaint_about({"uncore_imc/event=4,umask=0x100/"}), HasSubstr("only 8 bits"));
    EXPECT_THAT(complaint_about({"cpu/event=zz/"}), HasSubstr("number"));
    EXPECT_THAT(complaint_about({"cpu/event=1"}), HasSubstr("the form is"));
    EXPECT_THAT(complaint_about({"cpu//"}), HasSubstr("nothing between"));
    EXPECT_THAT(complaint_about({"cycles:x"}), HasSubstr("no event has that name"));
    EXPECT_THAT(complaint_about(split_events("cycles,,cs")), HasSubstr("empty"));
    EXPECT_THAT(complaint_about({std::string(100'000, 'x')}), HasSubstr("longer than"));
    EXPECT_THAT(complaint_about(Events(1000, "cycles")), HasSubstr("limit"));
}

TEST(EventNames, CommasInsideTermsDoNotSplit) {
    EXPECT_THAT(split_events("cs, cpu/event=1,umask=2/u,msr/tsc/"),
                ElementsAre("cs", "cpu/event=1,umask=2/u", "msr/tsc/"));
}

}  // namespace
}  // namespace tickproof
