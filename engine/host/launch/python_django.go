package launch

import (
	"path"
	"strings"
)

const djangoSettings = "DJANGO_SETTINGS_MODULE"

// chooseDjangoSettings is for a manage.py that leaves the choice to its owner's shell.
func (s *pythonStack) chooseDjangoSettings() {
	if len(s.apps) == 0 || !s.apps[0].django || strings.Contains(s.app.read(s.apps[0].file), djangoSettings) || s.valueOf(djangoSettings) != "" {
		return
	}
	top := s.app.sub(path.Dir(s.apps[0].file))
	for _, pattern := range []string{"*/settings/development.py", "*/settings/dev.py", "*/settings/local.py", "*/settings.py", "settings.py"} {
		if files := top.glob(pattern); len(files) == 1 {
			module := strings.ReplaceAll(strings.TrimSuffix(files[0], ".py"), "/", ".")
			s.setenv(djangoSettings, module)
			s.notef("%s is not set, so the app ran with %s.", djangoSettings, module)
			return
		}
	}
}
