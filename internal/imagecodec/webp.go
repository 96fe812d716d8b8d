package imagecodec

func inspectWebP(data []byte, upTo extent) (info Info, err error) {
	if size := 8 + uint64(le.Uint32(data[4:])); holds(data, 0, size) {
		data = data[:size]
	} else if upTo == wholeFile {
		return info, truncated("webp", data)
	}
	var canvas Info
	for at := 12; at < len(data); {
		if len(data)-at < 8 {
			return info, truncated("webp", data)
		}
		name, length, body := string(data[at:at+4]), uint64(le.Uint32(data[at+4:])), data[at+8:]
		if holds(body, 0, length) {
			body = body[:length]
		} else if upTo == wholeFile {
			return info, damaged("webp", "the chunk at byte %d runs past the end", at)
		}
		at += 8 + len(body) + len(body)%2

		switch {
		case name == "VP8X" && canvas.Channels == 0:
			canvas, err = parseWebPCanvas(body)
		case name == "VP8 " && info.Channels == 0:
			info, err = parseLossyWebP(body)
		case name == "VP8L" && info.Channels == 0:
			info, err = parseLosslessWebP(body)
		}
		if err != nil {
			return info, err
		}
		if info.Channels != 0 && upTo == headersOnly {
			break
		}
	}
	if info.Channels == 0 {
		return info, damaged("webp", "it has no image data")
	}
	if canvas.Channels != 0 && (canvas.Height != info.Height || canvas.Width != info.Width) {
		return info, damaged("webp", "its canvas and its image differ in size")
	}
	info.Channels = max(info.Channels, canvas.Channels)
	return info, nil
}

func parseWebPCanvas(body []byte) (Info, error) {
	const animation, alpha = 0x02, 0x10
	if len(body) != 10 {
		return Info{}, damaged("webp", "bad extended header")
	}
	if body[0]&animation != 0 {
		return Info{}, unsupported("webp", "animation")
	}
	info := Info{Width: 1 + int(le.Uint32(body[3:])>>8), Height: 1 + int(le.Uint32(body[6:])>>8), Channels: 3}
	if body[0]&alpha != 0 {
		info.Channels = 4
	}
	return info, nil
}

func parseLossyWebP(body []byte) (Info, error) {
	if len(body) < 10 || !hasAt(body, 3, "\x9d\x01\x2a") {
		return Info{}, damaged("webp", "bad frame header")
	}
	return Info{Width: int(le.Uint16(body[6:]) & 0x3fff), Height: int(le.Uint16(body[8:]) & 0x3fff), Channels: 3}, nil
}

func parseLosslessWebP(body []byte) (Info, error) {
	if len(body) < 5 || body[0] != 0x2f {
		return Info{}, damaged("webp", "bad frame header")
	}
	bits := le.Uint32(body[1:])
	return Info{Width: 1 + int(bits&0x3fff), Height: 1 + int(bits>>14&0x3fff), Channels: 3 + int(bits>>28&1)}, nil
}
