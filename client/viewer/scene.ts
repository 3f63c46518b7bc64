import type { Rect, Terrane, World, WorldName } from "@terrane/client";

/** A world that the server has described. */
export interface Scene {
  server: Terrane;
  name: WorldName;
  world: World;
}

export interface Point {
  x: number;
  y: number;
}

export function getBounds({ bounds }: World): Rect {
  const { minX = 0, minY = 0, maxX = 0, maxY = 0 } = bounds ?? {};
  return { x: minX, y: minY, width: maxX - minX + 1, height: maxY - minY + 1 };
}

export function createSquare({ x, y }: Point, size: number): Rect {
  return { x: x - (size >> 1), y: y - (size >> 1), width: size, height: size };
}

export function getCenter(rect: Rect): Point {
  return { x: rect.x + rect.width / 2, y: rect.y + rect.height / 2 };
}

/** Returns the intersection of `a` and `b`, or undefined if it is empty. */
export function intersectRects(a: Rect, b: Rect): Rect | undefined {
  const x = Math.max(a.x, b.x);
  const y = Math.max(a.y, b.y);
  const width = Math.min(a.x + a.width, b.x + b.width) - x;
  const height = Math.min(a.y + a.height, b.y + b.height) - y;
  return width > 0 && height > 0 ? { x, y, width, height } : undefined;
}

export function containsRect(outer: Rect, inner: Rect): boolean {
  return (
    outer.x <= inner.x &&
    outer.y <= inner.y &&
    outer.x + outer.width >= inner.x + inner.width &&
    outer.y + outer.height >= inner.y + inner.height
  );
}

/** Expands `rect` until its edges are multiples of `step`. */
export function alignToGrid(rect: Rect, step: number): Rect {
  const x = Math.floor(rect.x / step) * step;
  const y = Math.floor(rect.y / step) * step;
  const width = Math.ceil((rect.x + rect.width - x) / step) * step;
  const height = Math.ceil((rect.y + rect.height - y) / step) * step;
  return { x, y, width, height };
}

/** Returns the smallest rectangle that contains `a` and `b`. */
export function getBoundingRect(a: Rect, b: Rect): Rect {
  const x = Math.min(a.x, b.x);
  const y = Math.min(a.y, b.y);
  return {
    x,
    y,
    width: Math.max(a.x + a.width, b.x + b.width) - x,
    height: Math.max(a.y + a.height, b.y + b.height) - y,
  };
}
