// Feeds damaged files to the readers and their judges. Each must end in a result or in an Error with a
// message. TICKPROOF_FUZZ_ROUNDS and TICKPROOF_FUZZ_SEED choose how many, and which.

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <set>

#include "compare/file_comparison.hpp"
#include "compare/policy_file.hpp"
#include "fuzz/made_trace.hpp"
#include "fuzz/mutator.hpp"
#include "lab/config.hpp"
#include "model/error.hpp"
#include "model/units.hpp"
#include "runs/findings_file.hpp"
#include "system/files.hpp"
#include "tools/audit/audit.hpp"
#include "tools/audit/readers/import.hpp"
#include "tools/trace/judge.hpp"

namespace tickproof {
namespace {

namespace fs = std::filesystem;

// An input takes milliseconds, so only a hang reaches it. SIGALRM then ends the program.
constexpr unsigned patience_s = 60;

struct Seed {
    fs::path path;
    // Reads and judges the damaged file. The seed's own path comes second.
    void (*use)(const fs::path&, const fs::path&) = nullptr;
    std::string text = read_file(path, mebibyte);
    std::size_t results = 0;
    std::size_t refusals = 0;
};

void require_result(const Judgement& judgement) {
    if (judgement.headline.empty() || findings_text(judgement).empty()) {
        throw std::logic_error("the result has no headline");
    }
}

// Alone, as one of several processes, and as a side of a comparison.
void use_results(const fs::path& damaged, const fs::path& whole) {
    const std::array files{import_file(damaged), import_file(whole)};
    require_result(audit(std::span(files).first(1)));
    require_result(audit(files));
    if (!files[1].benchmarks.empty() && files[0].kind == files[1].kind) {
        const JudgedRun odd = run_of_file(files[0]);
        const JudgedRun sound = run_of_file(files[1]);
        require_result(compare_files({odd}, {sound}, {}, {}));
        require_result(compare_files({sound, sound, odd}, {odd, odd, sound}, {}, {}));
    }
}

void use_policy(const fs::path& damaged, const fs::path& /*whole*/) {
    read_policy(damaged, {});
}

void use_config(const fs::path& damaged, const fs::path& /*whole*/) {
    read_config(damaged);
}

void use_trace(const fs::path& damaged, const fs::path& /*whole*/) {
    const fs::path folder = damaged.parent_path().parent_path();
    const trace::JudgedTrace judged = trace::judge(TraceFolder(folder));
    require_result(judged.judgement);
    write_timeline(TraceFolder(folder), judged.untrusted_devices, folder / "timeline.json");
}

std::vector<Seed> all_seeds() {
    std::vector<Seed> seeds{{"trace", use_trace, made_trace_records()},
                            {EXAMPLES "/policy.toml", use_policy}};
    for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(FUZZ_SEEDS), {})) {
        seeds.push_back({path, path.extension() == ".toml" ? use_config : use_results});
    }
    return seeds;
}

std::uint64_t setting(const char* variable, std::uint64_t otherwise) {
    const char* text = std::getenv(variable);
    return text != nullptr ? std::stoull(text) : otherwise;
}

void try_input(Seed& seed, const fs::path& input) {
    alarm(patience_s);
    try {
        seed.use(input, seed.path);
        ++seed.results;
    } catch (const Error& refusal) {
        if (std::string_view(refusal.what()).ends_with(": ")) {
            throw std::logic_error(fmt::format("an error names no cause: {}", refusal.what()));
        }
        ++seed.refusals;
    }
}

void save(const fs::path& file, const std::string& bytes) {
    fs::remove(file);  // some file systems flush a file that is overwritten
    std::ofstream(file, std::ios::binary) << bytes;
}

// Every input lies where a trace has its records, since the other readers take any name.
fs::path prepare_input(const TraceFolder& trace) {
    TracedDevice device = TracedDevice::from_text(std::string(made_trace_device));
    device.uncalibrated = "it is made up";
    fs::create_directory(trace.records());
    trace.write(
        {.command = "program", .ending = Ending{}, .repeats = {{0, 15'000'000}}, .devices = {device}});
    return trace.records() / "input.records";
}

// Any other exception is left to end the program, which keeps the folder with the input.
int fuzz() {
    const ScratchFolder folder;
    const fs::path input = prepare_input(TraceFolder(folder.path()));
    fmt::print(stderr, "If this fails, the input is {}\n", input.string());

    std::vector<Seed> seeds = all_seeds();
    for (const Seed& seed : seeds) {
        save(input, seed.text);
        seed.use(input, seed.path);
    }
    Mutator mutator(setting("TICKPROOF_FUZZ_SEED", 1));
    for (std::uint64_t round = setting("TICKPROOF_FUZZ_ROUNDS", 100); round > 0; --round) {
        for (Seed& seed : seeds) {
            const std::string& other = seeds[mutator.below(seeds.size())].text;
            save(input, seed.use == use_trace ? mutator.mutated_records(seed.text, sizeof(TraceRecord))
                                              : mutator.mutated(seed.text, other));
            try_input(seed, input);
        }
    }
    bool both_outcomes = true;
    for (const Seed& seed : seeds) {
        fmt::print("{}: {} results, {} refusals\n", seed.path.filename().string(), seed.results,
                   seed.refusals);
        both_outcomes = both_outcomes && seed.results > 0 && seed.refusals > 0;
    }
    return both_outcomes ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace tickproof

int main() {  // NOLINT(bugprone-exception-escape)
    return tickproof::fuzz();
}
