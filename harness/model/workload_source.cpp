#include "model/workload_source.hpp"

#include <boost/crc.hpp>
#include <fmt/format.h>

namespace tickproof {
namespace {

constexpr std::array source_keys{"description", "source"};
constexpr const char* checksum_key = "source_checksum";

}  // namespace

std::vector<std::string> source_texts(const Job& job) {
    std::vector<std::string> texts;
    for (const char* key : source_keys) {
        if (job.texts.contains(key)) {
            texts.push_back(job.text(key));
        }
    }
    return texts;
}

std::string source_checksum(const Job& job) {
    if (job.texts.contains(checksum_key)) {
        return job.text(checksum_key);
    }
    boost::crc_32_type sum;
    for (const std::string& text : source_texts(job)) {
        sum.process_bytes(text.data(), text.size());
    }
    return fmt::format("{:08x}", sum.checksum());
}

void remove_source(Job& job) {
    if (!source_texts(job).empty()) {
        job.texts.emplace(checksum_key, source_checksum(job));
        for (const char* key : source_keys) {
            job.texts.erase(key);
        }
    }
}

}  // namespace tickproof
