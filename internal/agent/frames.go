package agent

import "encoding/binary"

// frames splits a stream in Amazon's binary format, in which Bedrock wraps each of Anthropic's events.
type frames struct {
	read func(event []byte)
	held []byte
}

// A frame has its length, that of its headers and a checksum; then its headers and payload; and then another checksum.
const (
	framePrelude = 12
	frameTrailer = 4
)

func (f *frames) Write(p []byte) (int, error) {
	if len(f.held) < maxBody {
		f.held = append(f.held, p...)
	}
	for len(f.held) >= framePrelude {
		size, start := int(binary.BigEndian.Uint32(f.held)), framePrelude+int(binary.BigEndian.Uint32(f.held[4:]))
		if size > len(f.held) || start > size-frameTrailer {
			break
		}
		f.read(event[struct{ Bytes []byte }](f.held[start : size-frameTrailer]).Bytes)
		f.held = f.held[size:]
	}
	return len(p), nil
}
