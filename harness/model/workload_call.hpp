#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <type_traits>
#include <vector>

#include "model/names.hpp"

namespace tickproof {

// A workload with its parameters, in the form that is stored and sent to a worker. It is made from one of the
// structs in workloads.hpp, and read as one.
struct WorkloadCall {
    std::string name;
    std::map<std::string, std::int64_t> numbers;
    std::map<std::string, std::string> texts;
    std::map<std::string, std::vector<int>> lists;

    WorkloadCall() = default;

    template <typename Parameters>
    requires requires(Parameters parameters) {
        parameters.fields([](auto&&...) {});
    }
    WorkloadCall(Parameters parameters) : name(parameters.name) {
        parameters.fields([this](const auto&... field) { this->put(field...); });
    }

    template <typename Parameters>
    bool is() const {
        return name == Parameters::name;
    }

    // What is not stored keeps its default.
    template <typename Parameters>
    Parameters as() const {
        Parameters parameters;
        parameters.fields([this](auto&&... field) { this->get(field...); });
        return parameters;
    }

private:
    template <typename Value>
    void put(const char* key, const Value& value, const Value& unstored = {}) {
        if constexpr (std::is_enum_v<Value>) {
            texts[key] = name_of(value);
        } else if (value == unstored) {
            return;
        } else if constexpr (std::is_integral_v<Value>) {
            numbers[key] = value;
        } else if constexpr (std::is_same_v<Value, std::string>) {
            texts[key] = value;
        } else {
            lists[key] = value;
        }
    }

    template <typename Value>
    void get(const char* key, Value& value, const Value& /*unstored*/ = {}) const {
        if constexpr (std::is_enum_v<Value>) {
            value = texts.contains(key) ? named<Value>(texts.at(key)).value_or(value) : value;
        } else if constexpr (std::is_integral_v<Value>) {
            value = numbers.contains(key) ? static_cast<Value>(numbers.at(key)) : value;
        } else if constexpr (std::is_same_v<Value, std::string>) {
            value = texts.contains(key) ? texts.at(key) : value;
        } else {
            value = lists.contains(key) ? lists.at(key) : value;
        }
    }

    template <typename Value>
    void put(const char* key, const std::optional<Value>& value) {
        if (value) {
            put(key, *value, static_cast<Value>(-1));
        }
    }

    template <typename Value>
    void get(const char* key, std::optional<Value>& value) const {
        if (numbers.contains(key) || texts.contains(key)) {
            get(key, value.emplace());
        }
    }

    // A list of words is stored as the texts KEY.0, KEY.1 and so on.
    void put(const char* key, const std::vector<std::string>& words) {
        for (std::size_t index = 0; index < words.size(); ++index) {
            texts[key + ("." + std::to_string(index))] = words[index];
        }
    }

    void get(const char* key, std::vector<std::string>& words) const {
        const auto next = [&] { return texts.find(key + ("." + std::to_string(words.size()))); };
        for (auto word = next(); word != texts.end(); word = next()) {
            words.push_back(word->second);
        }
    }

    // For parameters whose keys are themselves data.
    void put(const std::map<std::string, std::vector<int>>& named_lists) { lists = named_lists; }
    void get(std::map<std::string, std::vector<int>>& named_lists) const { named_lists = lists; }

    void put(const std::set<std::string>& words) {
        for (const std::string& word : words) {
            texts[word];
        }
    }

    void get(std::set<std::string>& words) const {
        for (const auto& [word, nothing] : texts) {
            words.insert(word);
        }
    }
};

}  // namespace tickproof
