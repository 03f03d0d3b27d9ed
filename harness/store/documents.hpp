#pragma once

// For files that hold a judgement or a manifest inside them. Decoding throws Malformed.

#include "model/finding.hpp"
#include "model/run.hpp"
#include "store/json.hpp"

namespace tickproof::json {

Json::Value encode_judgement(const Judgement& judgement);
Judgement decode_judgement(const Json::Value& value);

Json::Value encode_manifest(const Manifest& manifest);
Manifest decode_manifest(const Json::Value& value);

}  // namespace tickproof::json
