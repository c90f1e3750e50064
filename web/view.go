package web

import (
	"context"
	"slices"

	"lockstep/server/site/course"
	"lockstep/server/site/urls"
)

// View is what every page needs to know besides its content.
type View struct {
	URLs urls.Builder
	// Parent is the course's page that the top bar leads back to. It may be nil.
	Parent *course.Page
	// Preview is nil unless the folder is watched.
	Preview *Preview
	// IsExport is true for a page that has no server behind it.
	IsExport bool
	// CanFinish reports whether a reader of this site can finish the scenario with this ID. Progress counts no others.
	CanFinish func(id string) bool
}

type viewKey struct{}

// WithView gives the context that a page must be rendered with.
func WithView(ctx context.Context, v View) context.Context {
	return context.WithValue(ctx, viewKey{}, v)
}

func view(ctx context.Context) View { return ctx.Value(viewKey{}).(View) }

func finishable(ctx context.Context, ids []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !view(ctx).CanFinish(id) })
}

// to is the address that this page writes for a path of the site.
func to(ctx context.Context, path string) string { return view(ctx).URLs.To(path) }

func asset(ctx context.Context, name string) string { return to(ctx, AssetPrefix()+name) }
