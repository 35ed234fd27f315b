package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"reprobe/engine"
	"reprobe/engine/integration/mobile"
	"reprobe/engine/report"
)

const screenshotFile = "screenshot.png"

func mobileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mobile",
		Short: "Capture the crashes of an Android or iOS app",
		Long: `Exercise a built app on a device or simulator, or read a saved log, and report how
the app crashed. No patch is offered. This has not yet been tried on a real device.`,
		Example: "  reprobe mobile android --package com.example.shop --app shop.apk\n  reprobe mobile ios --bundle com.example.shop --log Shop.ips",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usageErrorf("name a platform: reprobe mobile android, or reprobe mobile ios")
		},
	}
	cmd.AddCommand(androidCommand(), iosCommand())
	return cmd
}

func androidCommand() *cobra.Command {
	var o mobile.AndroidOptions
	cmd := &cobra.Command{
		Use:   "android --package ID",
		Short: "Exercise an Android app with a seeded monkey, through adb",
		Long: `Launch the app through adb, send it random events, and report its Java crashes,
native crashes and ANRs. The monkey taps anything, so use a test device and account.`,
		Example: "  reprobe mobile android --package com.example.shop --app shop.apk --events 2000\n  reprobe mobile android --package com.example.shop --log logcat.txt",
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Package, "package", "", "the app's package name, its `ID`")
	flags.StringVar(&o.App, "app", "", "install this .apk `FILE` first")
	flags.StringVar(&o.Device, "device", "", "the `SERIAL` of the device, when there are several")
	flags.IntVar(&o.Events, "events", 500, "send `N` random events")
	flags.Int64Var(&o.Seed, "seed", 1, "the same `N` sends the same events")
	_ = cmd.MarkFlagRequired("package")
	return captureCommand(
		cmd,
		report.Android,
		&o.Package,
		[]string{"events", "seed"},
		func(ctx context.Context, p report.Progress) (*mobile.Result, error) {
			return mobile.RunAndroid(ctx, o, p)
		},
	)
}

func iosCommand() *cobra.Command {
	var o mobile.IOSOptions
	cmd := &cobra.Command{
		Use:     "ios --bundle ID",
		Short:   "Open an iOS app's deep links in a simulator, through xcrun",
		Example: "  reprobe mobile ios --bundle com.example.shop --app Shop.app --link shop://cart\n  reprobe mobile ios --bundle com.example.shop --log Shop.ips",
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Bundle, "bundle", "", "the app's bundle `ID`")
	flags.StringVar(&o.App, "app", "", "install this .app `FILE`, built for the simulator, first")
	flags.StringVar(&o.Device, "device", "", "the simulator's `NAME` or UDID (default: the booted one, or the newest)")
	flags.StringArrayVar(&o.Links, "link", nil, "open this deep link's `URL`; may be repeated")
	_ = cmd.MarkFlagRequired("bundle")
	return captureCommand(cmd, report.IOS, &o.Bundle, []string{"link"}, func(ctx context.Context, p report.Progress) (*mobile.Result, error) {
		return mobile.RunIOS(ctx, o, p)
	})
}

// captureCommand adds what both platforms share. deviceFlags mean nothing beside --log.
func captureCommand(cmd *cobra.Command, platform report.Platform, id *string, deviceFlags []string,
	onDevice func(context.Context, report.Progress) (*mobile.Result, error),
) *cobra.Command {
	var (
		output resultFlags
		server uploadFlags
	)
	log := cmd.Flags().String("log", "", "read this saved `FILE` instead of using a device")
	for _, flag := range append(deviceFlags, "app", "device") {
		cmd.MarkFlagsMutuallyExclusive("log", flag)
	}
	output.register(cmd)
	cmd.Flags().Lookup("out").Usage = "keep the report, log and screenshot in `DIR` (default: a new temporary folder)"
	server.register(cmd)
	cmd.Flags().Lookup("project").Usage = "the `name` or id of the project there (default: REPROBE_PROJECT, or the app's id)"
	ci := addCIFlags(cmd)

	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		dashboard, err := server.connect(cmd.Context(), *id)
		if err != nil {
			return err
		}
		// A saved log is read first, since it may be the app.log that --out is about to replace.
		var result *mobile.Result
		if cmd.Flags().Changed("log") {
			if result, err = mobile.ReadLog(cmd.Context(), platform, *id, *log); err != nil {
				return err
			}
		}
		if err := errors.Join(output.prepare(), ci.prepare()); err != nil {
			return err
		}
		if result == nil {
			if result, err = onDevice(cmd.Context(), showProgress(cmd)); err != nil {
				return err
			}
		}
		r := result.Report
		err = errors.Join(saveScreenshot(&output, result), output.deliver(cmd, &engine.Result{Report: r, Log: result.Log}, *id),
			ci.write(r, "."), dashboard.upload(cmd, r, result.Log))
		if err != nil {
			return err
		}
		return exitWith(r.Verdict.ExitCode(false))
	}
	return cmd
}

func saveScreenshot(output *resultFlags, result *mobile.Result) error {
	folder, err := output.folder(result.Report.Mobile.App)
	if err != nil {
		return err
	}
	path := filepath.Join(folder, screenshotFile)
	if result.Screenshot == nil {
		return clearForWriting(path)
	}
	result.Report.Mobile.Screenshot = path
	return os.WriteFile(path, result.Screenshot, 0o644)
}
