// The words that a command may show. A word that is missing here costs only a `***`.

/** The set is built at its first use, so that an import does not pay for it. */
function listOf(text: string): (word: string) => boolean {
  let words: Set<string> | undefined;
  return (word) => (words ??= new Set(text.split(/\s+/))).has(word.toLowerCase());
}

/** Formats, which are also the extensions of files. */
export const isFormat = listOf(`3gp aac ac3 aif aiff apng ass avi avif bin bmp br caf cjs conf csv cts cube dng dpx eac3
  exr flac flv gif gz h264 h265 hdr heic heif hevc html icc ico ini ivf j2k jp2 jpeg jpg js json jsx jxl log m2ts m3u8 m4a
  m4s m4v md miff mjpeg mjs mkv mov mp2 mp3 mp4 mpd mpeg mpg mts mxf node nut obu oga ogg ogv opus otf pam pcm pdf pgm png
  pnm ppm psd py raw rgb rgba sdp sh srt svg tar tga tgz tif tiff toml ts tsx ttf txt vtt wasm wav webm webp wmv xml xz y4m
  yaml yml yuv zip zst`);

/** ffmpeg's filters that take no free text. Others keep their names, their numbers and their known words. */
const isFilter = listOf(`acompressor acrossfade adelay aecho afade afftdn aformat alimiter alphamerge amerge amix anull
  anullsrc apad aresample aselect asetpts asetrate asplit atadenoise atempo atrim avgblur bandpass bilateral blackdetect
  blend bm3d boxblur bwdif cas channelsplit chromakey colorbalance colorchannelmixer colorkey compand concat crop
  cropdetect curves deband deblock decimate deflicker delogo deshake drawbox dynaudnorm ebur128 edgedetect eq equalizer fade
  fieldmatch fps framerate framestep gblur geq gradfun hflip highpass hqdn3d hstack hue hwdownload hwmap hwupload idet loop
  loudnorm lowpass lut lutrgb lutyuv mandelbrot minterpolate mpdecimate negate nlmeans nnedi noise nullsink nullsrc overlay
  pad palettegen paletteuse pan perspective psnr realtime reverse rotate scale scale2ref scdet select setdar setpts setsar
  settb showinfo showspectrum showwaves silencedetect silenceremove sine smartblur smptebars split ssim testsrc testsrc2
  thumbnail tile tinterlace tmix tonemap tpad transpose trim unsharp v360 vflip vignette volume volumedetect vstack xfade
  xstack yadif zoompan zscale`);

const CODEC_OR_LAYOUT = new RegExp(
  '^(lib)?(x26[45](rgb)?|h26[1-6]|hevc|avc|vvc|av1|vp[89x]|aom|svtav1|dav1d|rav1e|openh264|mpeg[124](video)?|prores|dnxh[dr]|' +
    'ffv1|theora|vorbis|opus|mp3lame|fdk|webp|jxl|(yuv[aj]?|gbra?|rgba?|bgra?|argb|abgr|gray|nv|p0|[suf](?=8|16|24|32|64))' +
    String.raw`\d{0,3}p?\d{0,2}([lb]e)?|bt\d{3,4}|v\d{1,2})$`,
  'i',
);

const isMediaWord = listOf(`alac amf audio baseline bicubic bilinear black blue canvas center cmyk copy cuda cuvid dash
  decrease fast faster green hls image image2 image2pipe increase info lanczos lavfi lossless main matroska medium mono
  mozjpeg mpegts nearest null nvenc pipe placebo qsv rawvideo red rtp rtsp segment slow slower srgb stereo superfast tcp tee
  transparent udp ultrafast vaapi veryfast veryslow video videotoolbox vulkan white xc yuv4mpegpipe`);

/** The variables and functions of ffmpeg's expressions and stream specifiers. */
const isOfExpressions =
  listOf(`a abs b between ceil cos dar floor gt gte h i if ih in iw lt lte max min mod n not oh out ow p pi pict type
  pts round s sar scene sin startpts t tb th trunc tw v w x y`);

const isOfCommands =
  listOf(`add all async auto base bash build bun cat ci clone compare composite convert cp curl debug decode
  default deno dev do done echo else encode error esac exec exit false ffmpeg ffprobe fi for framescope get git gm head high
  identify ignore install list localhost low magick mogrify montage new no node none npm npx off old on pnpm post production
  put python python3 quiet resize run s3 serve sharp sleep start status stderr stdin stdout sync test then transcode true
  verbose version vips warning watch yarn yes`);

export const isKnownWord = (word: string): boolean =>
  CODEC_OR_LAYOUT.test(word) ||
  [isOfExpressions, isFormat, isMediaWord, isOfCommands, isFilter].some((isListed) => isListed(word));

const isOfRoutes =
  listOf(`api app assets audio cam camera ch channel channels download downloads encode files health hls
  image images img index live main manifest master media photos playlist preview resize static stream streaming streams sub
  thumb thumbnail thumbnails thumbs transcode upload uploads v video videos`);

/**
 * The words that a URL's path may show. They are fewer than elsewhere, since a camera's path may hold a weak password.
 */
export const isRouteWord = (word: string): boolean => isFormat(word) || isOfRoutes(word.replace(/\d{1,2}$/, ''));

const isSettingEnding =
  listOf(`acodec algo algorithm background bitrate bsf bufsize codec color colors colorspace colour
  compose compress decoder define depth disposition dither duration effort encoder engine entries event events extent fill
  filter fit fmt font fontcolor format frames geometry gravity height hwaccel interlace kernel layers layout level loader
  loglevel map maxrate method metrics mode pointsize position preset primaries profile quality range rate rc resize sample
  scodec section seed size speed strategy streams stroke threads trace transport trc tune type units variant vcodec vsync
  width`);

/** The name of a flag, a key or a filter whose value is a choice, and never free text: `preset`, `pix_fmt`, `c:v`. */
export function isSettingName(name: string): boolean {
  const parts = name.replace(/:.*/s, '').split(/[-_]|(?<=[a-z])(?=[A-Z])/);
  return (
    isSettingEnding(parts[parts.length - 1]) ||
    /^(x26[45]|svtav1|aom|rav1e)-?(params|opts)$/.test(name) ||
    /^c:[vas]|flags$|^(of|X|NODE_ENV|import|require|conditions)$/.test(name) ||
    // `scale_cuda` is a kind of `scale`.
    (parts.length <= 2 && isFilter(parts[0]) && parts.slice(1).every(isMediaWord))
  );
}

/** The flags whose value is a filter graph. */
export const isGraphName = (name: string): boolean => /^(vf|af|lavfi|filter(_complex|:.*)?)$/.test(name);

/** These programs' long flags have one dash. */
export const hasOneDashFlags = (program: string): boolean =>
  /(^|\/)(ff(mpeg|probe|play)[\w.-]*|convert|magick|mogrify|montage|composite|identify|gm|[cd]webp|MP4Box|find)$/.test(
    program,
  );

/** Long flags with one dash that are recognized whatever the program. */
export const isOneDashFlag =
  listOf(`authorization cookies headers metadata nostats nostdin page paint partitions pass passin passlogfile passout
  passphrase password path pattern ping pointsize polaroid posterize pred prefix preset preview print probesize profile
  progress prune psnr psy shortest streamid strict units unsharp update user`);

/** After these programs comes another, or the name of a package's script. */
export const isLauncher = listOf(
  'bun bunx do elif else env exec gst-launch-1.0 if nice nohup npm npx pnpm run run-script sudo then time until while xargs yarn',
);

// The lookarounds spare ffmpeg's own names, such as `lowpass` and `keyint`.
const SECRET_NAME = new RegExp(
  '(?<!low|high|band|all|by)pass(?!es|thr|log)|(?<!color|chroma|luma|hsv)key(?!int|[-_]?frame)|(?<![a-z])(pw|sig|pin|otp)(?![a-z])|' +
    'pwd|secret|token|auth(?!or$)|bearer|signature|credential|cookie|session|header|user|activation|playpath|streamid|rtmp_conn|^[pu]$',
  'i',
);

/** A weak password may be a number or a known word. After such a name, those are masked too. */
export const isSecretName = (name: string): boolean => !name.startsWith('no-') && SECRET_NAME.test(name);
