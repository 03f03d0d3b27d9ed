#pragma once

// The folder for a vendor: the verdict, and in evidence/SUITE every run of both sides cut down to a suite
// that regressed, with values.csv. All of it can be made again, so nothing here throws for a file that it
// cannot write, except write_verdict().

#include <filesystem>

#include "compare/evidence/redaction.hpp"
#include "compare/sides.hpp"
#include "system/files.hpp"

namespace tickproof {

// Compares the runs, and attaches the evidence.
Judgement compare_with_evidence(const ComparedRuns& runs, const Policy& policy,
                                const std::filesystem::path& folder, Redaction redaction);

// For a verdict that is already reached: describe_evidence(), write_evidence(), and the verdict's redaction.
void attach_evidence(Judgement& verdict, const ComparedRuns& runs, const Policy& policy,
                     const std::filesystem::path& folder, Redaction redaction);

// Gives each regressed change a command that reproduces it and the name of its readings, and lists what the
// folder will hold. `redaction` learns the runs.
void describe_evidence(Judgement& verdict, const ComparedRuns& runs, const Policy& policy,
                       Redaction& redaction);

// Writes the readings that the changes name, or else withdraws them.
void write_evidence(Judgement& verdict, const ComparedRuns& runs, const Redaction& redaction,
                    const std::filesystem::path& folder);

// Removes the readings that the changes name, and says in a notice why.
void withdraw_evidence(Judgement& verdict, const std::filesystem::path& folder, const std::string& cause);

// Writes findings.json and the files that its findings name. The readings give way when there is no room for
// both. Throws Error.
void write_verdict(Judgement& verdict, const std::filesystem::path& folder);

// Judges a run that was measured into a vendor's folder, rewrites it there without what is private, and
// writes its findings beside it.
JudgedRun judge_for_vendor(const Run& run, const std::filesystem::path& folder, Redaction redaction,
                           std::vector<std::string>& notices, const Log& log);

}  // namespace tickproof
