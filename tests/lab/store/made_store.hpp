#pragma once

#include <gtest/gtest.h>

#include <algorithm>

#include "lab/store/lab_store.hpp"
#include "model/error.hpp"
#include "runs/run_folder.hpp"
#include "system/files.hpp"

namespace tickproof {

inline const std::filesystem::path recorded_run = RECORDED_RUNS "/format-1";

inline std::string text_in(const std::filesystem::path& path) {
    return read_file(path, 1 << 20);
}

inline Night made_night(const Device& device = {.kind = DeviceKind::cpu, .name = "A CPU"}) {
    return {
        .summary = {.manifest = {.complete = true, .device = device, .jobs = {Job{}}},
                    .judgement = {.findings = {{.id = "a/answer",
                                                .verdict = Grade::untrusted,
                                                .fault = Fault::wrong_answer,
                                                .summary = "It is wrong.",
                                                .details = {{"cases", "add"}}},
                                               {.id = "load/busy", .verdict = Grade::limited, .value = 0.5}},
                                  .metrics = {{.rule = {.id = "a/launch"}, .values = {0.1, 2}}}}},
        .verdict = {.result = Result::fail, .changes = {{.id = "a/launch", .outcome = Outcome::worse}}}};
}

// The recorded run's files, and a report of it and of its verdict.
inline void fill_night(const NightWriter& writer) {
    for (const char* name : {"manifest.json", "trials.jsonl"}) {
        replace_file(writer.run_folder() / name, text_in(recorded_run / name));
    }
    for (const auto& folder : {writer.run_folder(), writer.verdict_folder()}) {
        replace_file(folder / "report.html", std::string(1000, 'x'));
    }
}

inline Night add_night(const LabStore& store, const DeviceKey& key, const std::string& when = {},
                       const Night& night = made_night()) {
    NightWriter writer(store, key, when);
    fill_night(writer);
    return writer.commit(night);
}

template <typename Action>
void expect_error_with(const std::string& cause, Action action) {
    try {
        action();
        ADD_FAILURE() << "no error, though " << cause;
    } catch (const Error& error) {
        EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
        EXPECT_FALSE(error.remedy().empty());
    }
}

class MadeStore : public testing::Test {
protected:
    Night add_on(int day, const Night& night = made_night()) const {
        return add_night(store, key, "2020-01-0" + std::to_string(day) + "T02:00:00Z", night);
    }

    ScratchFolder scratch;
    LabStore store = LabStore::open_or_create(scratch.path() / "store");
    DeviceKey key{"node1", "cpu"};
    std::vector<std::string> problems;
};

}  // namespace tickproof
