extends RefCounted
## The menu's options. Each can also be set on the command line, after "--": --server=URL.

static var values: Dictionary = _parse_command_line()


static func get_text(option: String) -> String:
	return values[option]


static func _parse_command_line() -> Dictionary:
	var options: Dictionary = {
		"server": "http://127.0.0.1:8080", "world": "mine", "token": "", "seed": "1"
	}
	for argument: String in OS.get_cmdline_user_args():
		var parts: PackedStringArray = argument.trim_prefix("--").split("=", true, 1)
		if parts.size() == 2:
			options[parts[0]] = parts[1]
	return options
