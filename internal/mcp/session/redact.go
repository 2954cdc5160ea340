package session

import (
	"bytes"
	"encoding/json"

	"github.com/looptick/looptick/internal/core/spec/foreign"
	"github.com/looptick/looptick/internal/sys/secret"
)

// redactJSON redacts secrets in every string of valid JSON, however they are escaped. It leaves all
// other bytes as they are.
func redactJSON(secrets secret.Set, data json.RawMessage) json.RawMessage {
	data = bytes.ToValidUTF8(data, []byte("\ufffd"))
	if whole := string(data); !bytes.ContainsRune(data, '\\') && secrets.Redact(whole) == whole {
		return data
	}
	var out []byte
	for {
		open := bytes.IndexByte(data, '"')
		if open < 0 {
			return append(out, data...)
		}
		end := open + 1
		for ; data[end] != '"'; end++ {
			if data[end] == '\\' {
				end++
			}
		}
		literal := data[open : end+1]
		var text string
		_ = json.Unmarshal(literal, &text) // the literal is part of valid JSON, so this cannot fail
		if redacted := secrets.Redact(text); redacted != text {
			literal, _ = json.Marshal(redacted)
		}
		out, data = append(append(out, data[:open]...), literal...), data[end+1:]
	}
}

// storable returns a config with secrets redacted from its prompt and metadata. It refuses a command
// that holds a secret, because redacting would break the command.
func (s *Session) storable(config foreign.StartConfig) (foreign.StartConfig, error) {
	if data, _ := json.Marshal(config); len(data) > MaxObservation {
		return config, InvalidConfig.With("the config is over %d KiB; leave the details in a file that the task names", MaxObservation>>10)
	}
	if config.Verifier != nil {
		v := *config.Verifier
		if _, found := s.Secrets.Find(v.Command); found || (secret.Set{}).Redact(v.Command) != v.Command {
			return config, InvalidConfig.With("the verifier's command holds a secret, which would be stored; name its variable instead")
		}
		v.Prompt, config.Verifier = s.Secrets.Redact(v.Prompt), &v
	}
	kept := foreign.Metadata{}
	for key, value := range config.Metadata {
		kept[s.Secrets.Redact(key)] = redactJSON(s.Secrets, value)
	}
	config.Metadata = kept
	return config, nil
}
