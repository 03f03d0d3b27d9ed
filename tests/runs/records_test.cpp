#include "runs/records.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>
#include <tuple>

#include "model/workloads.hpp"
#include "runs/json.hpp"

namespace tickproof {
namespace {

// Each binding names every member, so a new member does not compile until it is compared here.
auto members(const Sample& sample) {
    const auto& [variant, batch, queue, begin, enqueued, end, stamps, own, duration] = sample;
    return std::tuple(variant, batch, queue, begin, enqueued, end, stamps.has_value(),
                      stamps.value_or(Stamps{}).values, stamps.value_or(Stamps{}).status, own.has_value(),
                      own.value_or(OwnClock{}).begin, own.value_or(OwnClock{}).end, duration);
}
auto members(const Count& count) {
    const auto& [event, raw, enabled, running, reason, remedy, scope, obstacle, reader, window, instance,
                 socket, one_core_type, scale, unit, snapshot] = count;
    return std::tuple(event, raw, enabled, running, reason, remedy, scope, obstacle, reader, window, instance,
                      socket, one_core_type, scale, unit, snapshot);
}
auto members(const Telemetry& reading) {
    const auto& [time, clock, power, energy, temperature, throttles] = reading;
    return std::tuple(time, clock, power, energy, temperature, throttles);
}
auto members(const Variant& variant) {
    const auto& [size, profiling, idle, kind] = variant;
    return std::tuple(size, profiling, idle, kind);
}
auto members(const Neighbour& neighbour) {
    const auto& [cpu, work] = neighbour;
    return std::tuple(cpu, work);
}
auto members(const Cpu& cpu) {
    const auto& [id, core, socket, node, kind] = cpu;
    return std::tuple(id, core, socket, node, kind);
}
template <typename Item>
auto members(const std::vector<Item>& items) {
    std::vector<decltype(members(Item{}))> all;
    all.reserve(items.size());
    for (const Item& item : items) {
        all.push_back(members(item));
    }
    return all;
}
auto members(const Trial& trial) {
    const auto& [job, process, status, message, output, limit, silence, begin, end, age, warmup, samples,
                 work, timer, series, labels, counts, telemetry, load, remedy] = trial;
    const auto [cpus, wall, idle, steal, own, switches, others, throttled, gpu_share, partly_seen] =
        load.value_or(Load{});
    return std::tuple(job, process, status, message, output, limit, silence, begin, end, age, warmup,
                      members(samples), work, timer.has_value(), timer.value_or(TimerBracket{}).before,
                      timer.value_or(TimerBracket{}).after, series, labels, members(counts),
                      members(telemetry), load.has_value(), cpus, wall, idle, steal, own, switches, others,
                      throttled, gpu_share, partly_seen, remedy);
}
auto members(const Job& job) {
    const auto& [name, call, timing, events, block, placement, processes, own, cold, uncounted, fixed_inputs,
                 slow_to_build, suite, round, counting] = job;
    const auto& [workload, numbers, texts, lists] = call;
    const auto& [cpu, memory_node, neighbours] = placement;
    const auto& [variants, mode, depth, shuffled, warmup, blocks, least, budget, age, finish, queued, method,
                 graph_launches, patience] = timing;
    return std::tuple(name, workload, numbers, texts, events, processes, own, cold, suite, round, counting,
                      members(variants), mode, depth, shuffled, warmup, blocks, least, budget, age, lists,
                      block, cpu, memory_node, members(neighbours), uncounted, fixed_inputs, slow_to_build,
                      finish, queued, method, graph_launches, patience);
}
auto members(const Device& device) {
    const auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, api, capabilities, kernel_clock] = device;
    return std::tuple(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, api, capabilities, kernel_clock);
}
auto members(const CardState& card) {
    const auto& [a, b, c, d, e, f, g, h] = card;
    return std::tuple(a, b, c, d, e, f, g, h);
}
auto members(const Manifest& manifest) {
    const auto& [version, started, duration, complete, trials, notices, plan, machine, device, loader,
                 libraries, jobs, topology, card_before, card_after] = manifest;
    const auto& [cpus, cache, device_node, interrupt_cpus] = topology;
    const auto& [profile, suites, named, events, commands, warmups, prepare, seed, deadline, interleaved,
                 workloads, versus, precision, precision_time] = plan;
    return std::tuple(version, started, duration, complete, trials, notices, profile, suites, named, events,
                      commands, warmups, prepare, seed, deadline, interleaved, workloads, versus, precision,
                      precision_time, machine, members(device), loader, libraries.at(0).path,
                      libraries.at(0).sha256, members(jobs.at(0)), members(cpus), cache, device_node,
                      interrupt_cpus, members(card_before.value()), members(card_after.value()));
}

TEST(Records, ATrialComesBackExactly) {
    constexpr std::uint64_t high = (1ULL << 63) + 1;
    const Trial full{1,
                     2,
                     Status::wrong_answer,
                     "a \"µ\"\n",
                     std::string("a\0b", 3),
                     "ulimit -v 900000",
                     2.5,
                     3,
                     4,
                     5,
                     1,
                     {{1, 2, 3, INT64_MAX, INT64_MIN, -1, Stamps{{UINT64_MAX, 0, high, std::nullopt, 1}, -5},
                       OwnClock{high, 0}},
                      {},
                      {.stamps = Stamps{}},
                      {.duration_ns = -32},
                      {.stamps = Stamps{{1, high, 1, 1'800'000'000'000'000'001U}}, .own_clock = OwnClock{}}},
                     "gain",
                     TimerBracket{high, UINT64_MAX},
                     {{"a_ns", {INT64_MIN, INT64_MAX}}, {"none", {}}},
                     {{"key", ""}},
                     {{"cycles", 0, 7, 6},
                      {"faults", std::nullopt, 0, 0, "why", "how", Scope::user, Obstacle::hardware, Reader{1},
                       2, "imc", 0, true, 0x1p-32, "J"}},
                     {{1, 0, 3, 4, 5}, {}},
                     Load{1, 2, 3, 4, 5, 6, 0, 7, 0.0, true},
                     "mend it"};
    for (const Trial& trial : {full, Trial{}}) {
        const std::string line = to_line(trial);
        EXPECT_EQ(line.find('\n'), line.size() - 1);
        EXPECT_TRUE(members(from_line<Trial>(line)) == members(trial)) << line;
    }
}

TEST(Records, SettingsThatAreStoredAmongTheParametersComeOutTyped) {
    Manifest stored{.notices = {interleaved_notice}, .jobs = {{.timing = {.variants = {{0}, {64}, {-1}}}}}};
    stored.jobs[0].workload.numbers = {
        {"uncounted", 1}, {"fixed_inputs", 1}, {"queued_ns", 7}, {"markers", 1}, {"own_clock", 1}};
    stored.jobs[0].workload.name = workload::Chain::name;
    stored.jobs[0].workload.texts = {{"wait", "clFinish"}, {"kernel", "blur"}};
    const Manifest read = parse_manifest(manifest_text(stored));
    const Job& job = read.jobs.at(0);
    EXPECT_TRUE(read.plan.interleaved && job.uncounted && job.fixed_inputs && job.timing.finish_queue);
    EXPECT_EQ(job.timing.queued_ns, 7);
    EXPECT_TRUE(job.workload.texts.empty());
    EXPECT_EQ(job.timing.variants,
              (std::vector<Variant>{{.kind = VariantKind::marker}, {64}, {.kind = VariantKind::reference}}));
    EXPECT_EQ(job.workload.numbers, WorkloadCall(workload::Chain{.own_clock = true}).numbers);
}

TEST(Records, AManifestComesBackExactly) {
    const Manifest manifest{"1.2.3",
                            "then",
                            28.421271612,
                            true,
                            9,
                            {"notice"},
                            {"soak",
                             {"timers"},
                             true,
                             {"cycles"},
                             {},
                             2,
                             "sync",
                             UINT64_MAX,
                             0.1,
                             true,
                             {"a.toml"},
                             "b.toml",
                             0.01,
                             60},
                            {{"os", "any"}},
                            {1,
                             2,
                             DeviceKind::gpu,
                             "a",
                             "b",
                             "c",
                             "d",
                             "e",
                             "f",
                             "g",
                             "h",
                             "3.0",
                             3,
                             1LL << 40,
                             5,
                             6,
                             "other",
                             {false, false, false}},
                            "loader",
                            {{"path", "hash"}},
                            {{"name",
                              workload::UserKernel{.values = {"0", "2"}, .kernel = "x", .cold = true},
                              {{{1LL << 40, false, 7, VariantKind::marker}},
                               Mode::gated,
                               8,
                               false,
                               9,
                               10,
                               11,
                               12,
                               13,
                               true,
                               15,
                               TimingMethod::graph,
                               16,
                               7},
                              {"cycles"},
                              "block",
                              {0, 0, {{1, Work::memory}}},
                              14,
                              true,
                              true,
                              true,
                              true,
                              true,
                              "timers",
                              2,
                              true}},
                            {{{0, 1, 2, 3, 4}}, 5, 0, {6, 0}},
                            CardState{},
                            CardState{0, 1, 2, 3, true, true, true, true}};
    EXPECT_TRUE(members(parse_manifest(manifest_text(manifest))) == members(manifest));
}

TEST(Records, OutputThatIsNotUtf8StillMakesALine) {
    EXPECT_TRUE(from_line<Trial>(to_line(Trial{.output = "bad \xff\xe9"})).output.starts_with("bad "));
}

TEST(TrialLine, ReadsAlikeAsWrittenAndReformatted) {
    std::mt19937_64 random(1);
    for (int round = 0; round < 50; ++round) {
        Trial trial{.message = R"(,"samples":{"arm":[7]},)", .series = {{"a", {1}}, {"samples", {2}}}};
        for (std::uint64_t left = 1 + random() % 20; left > 0; --left) {
            Sample& sample =
                trial.samples.emplace_back(Sample{.host_end_ns = static_cast<std::int64_t>(random())});
            if (random() % 2 == 0) {
                sample.stamps.emplace()[all_stamps.at(random() % all_stamps.size())] = random();
            }
        }
        const std::string written = to_line(trial);
        const std::string reformatted = json::print(json::parse(written), json::Layout::pretty);
        EXPECT_EQ(members(from_line<Trial>(written)), members(trial));
        EXPECT_EQ(members(from_line<Trial>(reformatted)), members(trial));
    }
}

TEST(Json, DoublesComeBackExactly) {
    std::mt19937_64 random(1);
    for (int round = 0; round < 20'000; ++round) {
        if (const auto number = std::bit_cast<double>(random()); std::isfinite(number)) {
            ASSERT_EQ(json::parse(json::print(json::encode(number), json::Layout::line)).GetDouble(), number);
        }
    }
}

TEST(Json, NumbersAtTheLimitsAreReadOrRefused) {
    EXPECT_EQ(json::parse("1e-340").GetDouble(), 0);
    EXPECT_EQ(json::parse("1.00000000001e-2147483639").GetDouble(), 0);
    EXPECT_EQ(json::decode<int>(json::parse("3.0")), 3);
    for (const char* text : {"9e308", "1e999", "NaN", "-Infinity"}) {
        EXPECT_THROW(json::parse(text), json::Malformed) << text;
    }
    for (const char* text : {"3.5", "2147483648", "1e10", "null"}) {
        EXPECT_THROW(json::decode<int>(json::parse(text)), json::Malformed) << text;
    }
}

TEST(Json, AValueIsFoundOnItsLine) {
    constexpr std::string_view text = "{\"a\": [[], {\"b\": null}],\n\"c\":\n[1,\n\n2\n]}";
    const json::Value root = json::parse(text);
    EXPECT_EQ(json::line_of(root, root, text), 1);
    EXPECT_EQ(json::line_of(root["c"], root, text), 3);
    EXPECT_EQ(json::line_of(root["c"][1], root, text), 5);
}

}  // namespace
}  // namespace tickproof
