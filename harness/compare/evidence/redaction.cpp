#include "compare/evidence/redaction.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <sstream>

#include "compare/evidence/home_paths.hpp"
#include "model/workloads.hpp"
#include "runner/driver_variables.hpp"

namespace tickproof {
namespace {

constexpr const char* left_out = "(left out)";

// A shorter text tells nothing of the lab, and could be a part of any sentence.
constexpr std::size_t shortest_secret = 8;

// So could a few plain words in a comment.
bool worth_hiding(const std::string& line) {
    constexpr std::size_t shortest_prose = 24;
    return line.size() >=
           (line.find_first_of(";(){}[]=#*") == std::string::npos ? shortest_prose : shortest_secret);
}

}  // namespace

void Redaction::learn(const Manifest& manifest) {
    for (const auto& [name, value] : known_driver_settings(manifest.machine)) {
        settings_.insert(name);
    }
    std::set<std::string> texts;  // each case repeats them
    for (const Job& job : manifest.jobs) {
        std::ranges::move(source_texts(job), std::inserter(texts, texts.end()));
    }
    has_source_ = has_source_ || !texts.empty();
    for (const Job& job : manifest.jobs) {
        // A build log follows the first line, and a remedy can list the source's kernels.
        if (const auto user = job.workload.as<workload::UserKernel>();
            !include_source_ && !user.refusal.empty()) {
            texts.insert(user.refusal.substr(std::min(user.refusal.size(), user.refusal.find('\n'))));
            source_lines_.insert(user.remedy.empty() ? left_out : user.remedy);
        }
    }
    if (include_source_) {
        return;
    }
    for (const std::string& text : texts) {
        std::istringstream lines(text);
        for (std::string line; std::getline(lines, line);) {
            if (boost::trim(line); worth_hiding(line)) {
                source_lines_.insert(line);
            }
        }
    }
}

// A compiler's messages quote whole lines.
void Redaction::apply(std::string& text) const {
    for (const std::string& line : source_lines_) {
        if (text.find(line) != std::string::npos) {
            boost::replace_all(text, line, left_out);
        }
    }
    text = without_home(std::move(text));
}

void Redaction::apply(Trial& trial, const Manifest& manifest) const {
    if (!include_source_ && manifest.jobs.at(trial.job).workload.is<workload::UserKernel>()) {
        // A build log follows the first line, and names the kernel's variables.
        trial.message.resize(std::min(trial.message.size(), trial.message.find('\n')));
        trial.output = trial.output.empty() ? "" : left_out;
    }
    for (std::string* text : {&trial.message, &trial.output}) {
        for (const auto& [key, value] : manifest.machine) {
            if (is_private_variable(key) && value.size() >= shortest_secret) {
                boost::replace_all(*text, value, left_out);
            }
        }
        apply(*text);
    }
    for (auto& [name, label] : trial.labels) {
        apply(label);
    }
    for (Count& count : trial.counts) {
        apply(count.reason);
        apply(count.remedy);
    }
}

void Redaction::apply(Run& run) const {
    Manifest& manifest = run.manifest;
    for (Trial& trial : run.trials) {
        apply(trial, manifest);
    }
    std::erase_if(manifest.machine, [](const auto& fact) { return is_private_variable(fact.first); });
    for (auto& [key, value] : manifest.machine) {
        apply(value);
    }
    for (Job& job : manifest.jobs) {
        // The checksum is of the source as it was measured, so that stays as it is, or goes.
        if (!include_source_) {
            remove_source(job);
        }
        const std::vector<std::string> source = source_texts(job);
        for (auto& [key, text] : job.workload.texts) {
            text = std::ranges::count(source, text) > 0 ? text : without_home(text);
        }
    }
    for (Library& library : manifest.libraries) {
        apply(library.path);
    }
    for (std::string& notice : manifest.notices) {
        apply(notice);
    }
    apply(manifest.device.library);
    apply(manifest.loader);
    for (std::string& path : manifest.plan.workloads) {
        apply(path);
    }
    apply(manifest.plan.versus);
}

void Redaction::apply(Finding& finding) const {
    for (std::string* text : {&finding.summary, &finding.remedy, &finding.subject, &finding.headline}) {
        apply(*text);
    }
    for (auto& [name, detail] : finding.details) {
        if (auto* text = std::get_if<std::string>(&detail)) {
            apply(*text);
        }
    }
    for (Figure& figure : finding.figures) {
        apply(figure.title);
        apply(figure.caption);
        Table* table = std::get_if<Table>(&figure.body);
        if (table == nullptr) {
            continue;
        }
        for (std::vector<std::string>& row : table->rows) {
            // The row stays, since it is the only hint that something else differed.
            if (!row.empty() && is_private_variable(row.front())) {
                std::ranges::fill(row, left_out);
                row.front() = "An environment variable";
            }
            std::ranges::for_each(row, [&](std::string& cell) { apply(cell); });
        }
        for (Table::Sheet::Cell& cell : table->sheet.rows | std::views::join) {
            if (auto* text = std::get_if<std::string>(&cell)) {
                apply(*text);
            }
        }
    }
}

void Redaction::apply(Judgement& judgement) const {
    apply(judgement.title);
    apply(judgement.headline);
    apply(judgement.short_headline);
    for (auto& [label, text] : judgement.about) {
        apply(text);
    }
    for (Answer& answer : judgement.answers) {
        apply(answer.summary);
        apply(answer.reply);
        for (std::string& cell : answer.rows | std::views::join) {
            apply(cell);
        }
    }
    for (std::string& notice : judgement.notices) {
        apply(notice);
    }
    for (Doubt& doubt : judgement.doubts) {
        apply(doubt.subject);
        apply(doubt.where);
    }
    for (auto& [title, facts] : judgement.facts) {
        std::erase_if(facts, [](const auto& fact) { return is_private_variable(fact.first); });
        for (auto& [label, text] : facts) {
            apply(label);
            apply(text);
        }
    }
    for (Finding& finding : judgement.findings) {
        apply(finding);
    }
    for (ChangeGroup& group : judgement.change_groups) {
        apply(group.title);
    }
    for (Change& change : judgement.changes) {
        for (std::string* text : {&change.summary, &change.remedy, &change.waiver}) {
            apply(*text);
        }
    }
}

Finding Redaction::contents() const {
    const bool with_source = include_source_ && has_source_;
    Table table{
        .columns = {"What", "In this folder"},
        .rows = {
            {"Timings, counts and the settings of the runs", "Included"},
            {"The host's name, its hardware, the device's UUID, and software versions", "Included"},
            {"The reasons that the policy gives for its waivers", "Included"},
            {"Variables that are known driver settings",
             settings_.empty() ? "None was set" : fmt::format("Included: {}", fmt::join(settings_, ", "))},
            {"Other environment variables", "Left out"},
            {"Paths of files", "Included, with ~ or $HOME in place of a home folder"}}};
    if (has_source_) {
        table.rows.push_back(
            {"The names, file names, sizes, axes and checksums of the lab's own kernels", "Included"});
        table.rows.push_back({"Its source, workload file, build log and output",
                              with_source ? "Included" : "Left out; --include-source adds them"});
    }
    const std::string summary =
        with_source
            ? "This folder includes the source of the lab's own kernel."
            : "This folder holds no kernel source, and no variable that is not a known driver setting.";
    return {.id = "evidence/contents",
            .summary = summary,
            .details = {{"source_included", with_source}},
            .figures = {{.name = "evidence-contents",
                         .title = "What is included, and what is left out",
                         .caption = "Read this before sending the folder to a vendor.",
                         .body = std::move(table)}}};
}

}  // namespace tickproof
