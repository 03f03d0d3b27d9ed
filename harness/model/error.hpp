#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace tickproof {

// Something that the user can put right. It is caught at the entry points and printed once.
class Error : public std::runtime_error {
public:
    Error(const std::string& operation, const std::string& cause, std::string remedy = {})
        : std::runtime_error("cannot " + operation + ": " + cause), remedy_(std::move(remedy)) {}

    // All after "cannot ", from which of_problem() makes the error again.
    std::string problem() const { return what() + std::string_view("cannot ").size(); }
    static Error of_problem(const std::string& problem, std::string remedy) {
        Error error("cannot " + problem);
        error.remedy_ = std::move(remedy);
        return error;
    }

    const std::string& remedy() const { return remedy_; }

    // The cause and the remedy as one text, for a log or a notice.
    std::string in_full() const {
        const std::string cause = what();
        return cause + (cause.ends_with('.') ? "" : ".") + (remedy_.empty() ? "" : " ") + remedy_;
    }

private:
    explicit Error(const std::string& message) : std::runtime_error(message) {}

    std::string remedy_;
};

// The device or machine cannot do this, which differs from doing it wrongly.
class Unsupported : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// The device failed in a way that ends its context, which is a crash although the process lives.
class DeviceLost : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// A workload's output differs from its host reference.
class WrongAnswer : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace tickproof
