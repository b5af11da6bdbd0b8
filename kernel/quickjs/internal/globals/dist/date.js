(function (require, host) { "use strict"; // Code generated from src by go generate. DO NOT EDIT.
const module = {};
"use strict";var __defProp=Object.defineProperty;var __getOwnPropDesc=Object.getOwnPropertyDescriptor;var __getOwnPropNames=Object.getOwnPropertyNames;var __hasOwnProp=Object.prototype.hasOwnProperty;var __export=(target,all)=>{for(var name in all)__defProp(target,name,{get:all[name],enumerable:true})};var __copyProps=(to,from,except,desc)=>{if(from&&typeof from===
"object"||typeof from==="function"){for(let key of __getOwnPropNames(from))if(!__hasOwnProp.call(to,key)&&key!==except)__defProp(to,key,{get:()=>from[key],enumerable:!(desc=
__getOwnPropDesc(from,key))||desc.enumerable})}return to};var __toCommonJS=mod=>__copyProps(__defProp({},"__esModule",{value:true}),mod);var date_exports={};__export(date_exports,{"Date.prototype.toLocaleDateString":()=>toLocaleDateString,"Date.prototype.toLocaleString":()=>toLocaleString,"Date.p\
rototype.toLocaleTimeString":()=>toLocaleTimeString,DateTimeFormat:()=>DateTimeFormat});module.exports=__toCommonJS(date_exports);var widths=["long","short","narrow"];function localeList(locales){if(locales===void 0)return[];if(typeof locales!=="string"&&!Array.isArray(locales))throw new TypeError(
'The locale comes before the options: pass ("en-US", options)');return[locales].flat().map(String)}function isSupported(tag){return/^(en|en-us|default)$/i.test(
tag)}function resolveLocale(locales,advice){const[tag="en-US"]=localeList(locales);if(!isSupported(tag))throw new RangeError(`The locale "${tag}" is not availab\
le: use "en-US", or ${advice}`);return tag.length===2?"en":"en-US"}var Service=class{static supportedLocalesOf(locales){return localeList(locales).filter(isSupported)}};
function choice(options,name,allowed){const value=options[name];if(value===void 0)return void 0;if(!allowed.includes(`${value}`))throw new RangeError(`The optio\
n ${name} cannot be "${value}": use ${allowed.map(v=>`"${v}"`).join(", ")}`);return`${value}`}function integer(options,name,least,most){if(options[name]===void 0)
return void 0;const value=Number(options[name]);if(!(value>=least&&value<=most))throw new RangeError(`${name} value is out of range: use ${least} to ${most}`);return Math.
floor(value)}function defined(fields){return Object.fromEntries(Object.entries(fields).filter(([,value])=>value!==void 0))}function joinParts(parts){let text="";
for(const part of parts)text+=part.value;return text}function reusing(build){let last;return(locales,options)=>{let key="";for(const name in options)key+=`${name}:${typeof options[name]}:${options[name]},`;if(!last||
last.locales!==locales||last.key!==key||options===null||typeof locales==="object"){last={locales,key,service:build(locales,options)}}return last.service}}var cldr_default={dates:{d:"d",dd:"dd",M:"M",Md:"M/d",Mdd:"M/dd",MM:"MM",MMd:"MM/d",MMdd:"MM/dd",MMM:"MMM",MMMd:"MMM d",MMMdd:"MMM dd",MMMM:"MMMM",MMMMd:"MMMM d",
MMMMdd:"MMMM dd",MMMMM:"MMMMM",MMMMMd:"MMMMM d",MMMMMdd:"MMMMM dd",y:"y",yd:"y ('day': d)",ydd:"y ('day': dd)",yM:"M/y",yMd:"M/d/y",yMdd:"M/dd/y",yMM:"MM/y",yMMd:"\
MM/d/y",yMMdd:"MM/dd/y",yMMM:"MMM y",yMMMd:"MMM d, y",yMMMdd:"MMM dd, y",yMMMM:"MMMM y",yMMMMd:"MMMM d, y",yMMMMdd:"MMMM dd, y",yMMMMM:"MMMMM y",yMMMMMd:"MMMMM \
d, y",yMMMMMdd:"MMMMM dd, y",yy:"yy",yyd:"d yy",yydd:"yy ('day': dd)",yyM:"M/yy",yyMd:"M/d/yy",yyMdd:"M/dd/yy",yyMM:"MM/yy",yyMMd:"MM/d/yy",yyMMdd:"MM/dd/yy",yyMMM:"\
MMM yy",yyMMMd:"MMM d, yy",yyMMMdd:"MMM dd, yy",yyMMMM:"MMMM yy",yyMMMMd:"MMMM d, yy",yyMMMMdd:"MMMM dd, yy",yyMMMMM:"MMMMM yy",yyMMMMMd:"MMMMM d, yy",yyMMMMMdd:"\
MMMMM dd, yy",E:"E",Ed:"d E",Edd:"dd E",EM:"M E",EMd:"E, M/d",EMdd:"E, M/dd",EMM:"E ('month': MM)",EMMd:"E, MM/d",EMMdd:"E, MM/dd",EMMM:"MMM E",EMMMd:"E, MMM d",
EMMMdd:"E, MMM dd",EMMMM:"E ('month': MMMM)",EMMMMd:"E, MMMM d",EMMMMdd:"E, MMMM dd",EMMMMM:"E ('month': MMMMM)",EMMMMMd:"E, MMMMM d",EMMMMMdd:"E, MMMMM dd",Ey:"\
y E",Eyd:"d E y",Eydd:"dd E y",EyM:"M/y E",EyMd:"E, M/d/y",EyMdd:"E, M/dd/y",EyMM:"MM/y E",EyMMd:"E, MM/d/y",EyMMdd:"E, MM/dd/y",EyMMM:"MMM y E",EyMMMd:"E, MMM \
d, y",EyMMMdd:"E, MMM dd, y",EyMMMM:"MMMM y E",EyMMMMd:"E, MMMM d, y",EyMMMMdd:"E, MMMM dd, y",EyMMMMM:"MMMMM y E",EyMMMMMd:"E, MMMMM d, y",EyMMMMMdd:"E, MMMMM \
dd, y",Eyy:"E yy",Eyyd:"d E yy",Eyydd:"dd E yy",EyyM:"M/yy E",EyyMd:"E, M/d/yy",EyyMdd:"E, M/dd/yy",EyyMM:"MM/yy E",EyyMMd:"E, MM/d/yy",EyyMMdd:"E, MM/dd/yy",EyyMMM:"\
MMM yy E",EyyMMMd:"E, MMM d, yy",EyyMMMdd:"E, MMM dd, yy",EyyMMMM:"MMMM yy E",EyyMMMMd:"E, MMMM d, yy",EyyMMMMdd:"E, MMMM dd, yy",EyyMMMMM:"MMMMM yy E",EyyMMMMMd:"\
E, MMMMM d, yy",EyyMMMMMdd:"E, MMMMM dd, yy",EEEE:"EEEE",EEEEd:"d EEEE",EEEEdd:"dd EEEE",EEEEM:"M EEEE",EEEEMd:"EEEE, M/d",EEEEMdd:"EEEE, M/dd",EEEEMM:"MM EEEE",
EEEEMMd:"EEEE, MM/d",EEEEMMdd:"EEEE, MM/dd",EEEEMMM:"MMM EEEE",EEEEMMMd:"EEEE, MMM d",EEEEMMMdd:"EEEE, MMM dd",EEEEMMMM:"MMMM EEEE",EEEEMMMMd:"EEEE, MMMM d",EEEEMMMMdd:"\
EEEE, MMMM dd",EEEEMMMMM:"EEEE ('month': MMMMM)",EEEEMMMMMd:"EEEE, MMMMM d",EEEEMMMMMdd:"EEEE, MMMMM dd",EEEEy:"y EEEE",EEEEyd:"d EEEE y",EEEEydd:"dd EEEE y",EEEEyM:"\
M/y EEEE",EEEEyMd:"EEEE, M/d/y",EEEEyMdd:"EEEE, M/dd/y",EEEEyMM:"MM/y EEEE",EEEEyMMd:"EEEE, MM/d/y",EEEEyMMdd:"EEEE, MM/dd/y",EEEEyMMM:"MMM y EEEE",EEEEyMMMd:"E\
EEE, MMM d, y",EEEEyMMMdd:"EEEE, MMM dd, y",EEEEyMMMM:"MMMM y EEEE",EEEEyMMMMd:"EEEE, MMMM d, y",EEEEyMMMMdd:"EEEE, MMMM dd, y",EEEEyMMMMM:"MMMMM y EEEE",EEEEyMMMMMd:"\
EEEE, MMMMM d, y",EEEEyMMMMMdd:"EEEE, MMMMM dd, y",EEEEyy:"yy EEEE",EEEEyyd:"d EEEE yy",EEEEyydd:"dd EEEE yy",EEEEyyM:"M/yy EEEE",EEEEyyMd:"EEEE, M/d/yy",EEEEyyMdd:"\
EEEE, M/dd/yy",EEEEyyMM:"MM/yy EEEE",EEEEyyMMd:"EEEE, MM/d/yy",EEEEyyMMdd:"EEEE, MM/dd/yy",EEEEyyMMM:"MMM yy EEEE",EEEEyyMMMd:"EEEE, MMM d, yy",EEEEyyMMMdd:"EEE\
E, MMM dd, yy",EEEEyyMMMM:"MMMM yy EEEE",EEEEyyMMMMd:"EEEE, MMMM d, yy",EEEEyyMMMMdd:"EEEE, MMMM dd, yy",EEEEyyMMMMM:"MMMMM yy EEEE",EEEEyyMMMMMd:"EEEE, MMMMM d\
, yy",EEEEyyMMMMMdd:"EEEE, MMMMM dd, yy",EEEEE:"EEEEE",EEEEEd:"d EEEEE",EEEEEdd:"dd EEEEE",EEEEEM:"M EEEEE",EEEEEMd:"EEEEE, M/d",EEEEEMdd:"EEEEE, M/dd",EEEEEMM:"\
MM EEEEE",EEEEEMMd:"EEEEE, MM/d",EEEEEMMdd:"EEEEE, MM/dd",EEEEEMMM:"MMM EEEEE",EEEEEMMMd:"EEEEE, MMM d",EEEEEMMMdd:"EEEEE, MMM dd",EEEEEMMMM:"MMMM EEEEE",EEEEEMMMMd:"\
EEEEE, MMMM d",EEEEEMMMMdd:"EEEEE, MMMM dd",EEEEEMMMMM:"MMMMM EEEEE",EEEEEMMMMMd:"EEEEE, MMMMM d",EEEEEMMMMMdd:"EEEEE, MMMMM dd",EEEEEy:"y EEEEE",EEEEEyd:"d EEE\
EE y",EEEEEydd:"dd EEEEE y",EEEEEyM:"M/y EEEEE",EEEEEyMd:"EEEEE, M/d/y",EEEEEyMdd:"EEEEE, M/dd/y",EEEEEyMM:"MM/y EEEEE",EEEEEyMMd:"EEEEE, MM/d/y",EEEEEyMMdd:"EE\
EEE, MM/dd/y",EEEEEyMMM:"MMM y EEEEE",EEEEEyMMMd:"EEEEE, MMM d, y",EEEEEyMMMdd:"EEEEE, MMM dd, y",EEEEEyMMMM:"MMMM y EEEEE",EEEEEyMMMMd:"EEEEE, MMMM d, y",EEEEEyMMMMdd:"\
EEEEE, MMMM dd, y",EEEEEyMMMMM:"MMMMM y EEEEE",EEEEEyMMMMMd:"EEEEE, MMMMM d, y",EEEEEyMMMMMdd:"EEEEE, MMMMM dd, y",EEEEEyy:"yy EEEEE",EEEEEyyd:"d EEEEE yy",EEEEEyydd:"\
dd EEEEE yy",EEEEEyyM:"M/yy EEEEE",EEEEEyyMd:"EEEEE, M/d/yy",EEEEEyyMdd:"EEEEE, M/dd/yy",EEEEEyyMM:"MM/yy EEEEE",EEEEEyyMMd:"EEEEE, MM/d/yy",EEEEEyyMMdd:"EEEEE,\
 MM/dd/yy",EEEEEyyMMM:"MMM yy EEEEE",EEEEEyyMMMd:"EEEEE, MMM d, yy",EEEEEyyMMMdd:"EEEEE, MMM dd, yy",EEEEEyyMMMM:"MMMM yy EEEEE",EEEEEyyMMMMd:"EEEEE, MMMM d, yy",
EEEEEyyMMMMdd:"EEEEE, MMMM dd, yy",EEEEEyyMMMMM:"MMMMM yy EEEEE",EEEEEyyMMMMMd:"EEEEE, MMMMM d, yy",EEEEEyyMMMMMdd:"EEEEE, MMMMM dd, yy"},h12:{s:"s",sz:"s z",sS:"\
s.S",sSz:"s.S z",ss:"s",ssz:"s z",m:"m",mz:"m z",ms:"mm:ss",msz:"mm:ss z",msS:"mm:ss.S",msSz:"mm:ss.S z",mss:"mm:ss",mssz:"mm:ss z",mssS:"mm:ss.S",mssSz:"mm:ss.\
S z",mm:"m",mmz:"m z",mms:"mm:ss",mmsz:"mm:ss z",mmsS:"mm:ss.S",mmsSz:"mm:ss.S z",mmss:"mm:ss",mmssz:"mm:ss z",mmssS:"mm:ss.S",mmssSz:"mm:ss.S z",h:"h\u202Fa",hz:"\
h\u202Fa z",hm:"h:mm\u202Fa",hmz:"h:mm\u202Fa z",hms:"h:mm:ss\u202Fa",hmsz:"h:mm:ss\u202Fa z",hmsS:"h:mm:ss.S\u202Fa",hmsSz:"h:mm:ss.S\u202Fa z",hmss:"h:mm:ss\u202Fa",
hmssz:"h:mm:ss\u202Fa z",hmssS:"h:mm:ss.S\u202Fa",hmssSz:"h:mm:ss.S\u202Fa z",hmm:"h:mm\u202Fa",hmmz:"h:mm\u202Fa z",hmms:"h:mm:ss\u202Fa",hmmsz:"h:mm:ss\u202Fa z",
hmmsS:"h:mm:ss.S\u202Fa",hmmsSz:"h:mm:ss.S\u202Fa z",hmmss:"h:mm:ss\u202Fa",hmmssz:"h:mm:ss\u202Fa z",hmmssS:"h:mm:ss.S\u202Fa",hmmssSz:"h:mm:ss.S\u202Fa z",hh:"\
hh\u202Fa",hhz:"hh\u202Fa z",hhm:"hh:mm\u202Fa",hhmz:"hh:mm\u202Fa z",hhms:"hh:mm:ss\u202Fa",hhmsz:"hh:mm:ss\u202Fa z",hhmsS:"hh:mm:ss.S\u202Fa",hhmsSz:"hh:mm:s\
s.S\u202Fa z",hhmss:"hh:mm:ss\u202Fa",hhmssz:"hh:mm:ss\u202Fa z",hhmssS:"hh:mm:ss.S\u202Fa",hhmssSz:"hh:mm:ss.S\u202Fa z",hhmm:"hh:mm\u202Fa",hhmmz:"hh:mm\u202Fa z",
hhmms:"hh:mm:ss\u202Fa",hhmmsz:"hh:mm:ss\u202Fa z",hhmmsS:"hh:mm:ss.S\u202Fa",hhmmsSz:"hh:mm:ss.S\u202Fa z",hhmmss:"hh:mm:ss\u202Fa",hhmmssz:"hh:mm:ss\u202Fa z",
hhmmssS:"hh:mm:ss.S\u202Fa",hhmmssSz:"hh:mm:ss.S\u202Fa z"},h23:{s:"s",sz:"s z",sS:"s.S",sSz:"s.S z",ss:"s",ssz:"s z",m:"m",mz:"m z",ms:"mm:ss",msz:"mm:ss z",msS:"\
mm:ss.S",msSz:"mm:ss.S z",mss:"mm:ss",mssz:"mm:ss z",mssS:"mm:ss.S",mssSz:"mm:ss.S z",mm:"m",mmz:"m z",mms:"mm:ss",mmsz:"mm:ss z",mmsS:"mm:ss.S",mmsSz:"mm:ss.S \
z",mmss:"mm:ss",mmssz:"mm:ss z",mmssS:"mm:ss.S",mmssSz:"mm:ss.S z",h:"hh",hz:"hh'h' z",hm:"hh:mm",hmz:"hh:mm z",hms:"hh:mm:ss",hmsz:"hh:mm:ss z",hmsS:"hh:mm:ss.\
S",hmsSz:"hh:mm:ss.S z",hmss:"hh:mm:ss",hmssz:"hh:mm:ss z",hmssS:"hh:mm:ss.S",hmssSz:"hh:mm:ss.S z",hmm:"hh:mm",hmmz:"hh:mm z",hmms:"hh:mm:ss",hmmsz:"hh:mm:ss z",
hmmsS:"hh:mm:ss.S",hmmsSz:"hh:mm:ss.S z",hmmss:"hh:mm:ss",hmmssz:"hh:mm:ss z",hmmssS:"hh:mm:ss.S",hmmssSz:"hh:mm:ss.S z",hh:"hh",hhz:"hh'h' z",hhm:"hh:mm",hhmz:"\
hh:mm z",hhms:"hh:mm:ss",hhmsz:"hh:mm:ss z",hhmsS:"hh:mm:ss.S",hhmsSz:"hh:mm:ss.S z",hhmss:"hh:mm:ss",hhmssz:"hh:mm:ss z",hhmssS:"hh:mm:ss.S",hhmssSz:"hh:mm:ss.\
S z",hhmm:"hh:mm",hhmmz:"hh:mm z",hhmms:"hh:mm:ss",hhmmsz:"hh:mm:ss z",hhmmsS:"hh:mm:ss.S",hhmmsSz:"hh:mm:ss.S z",hhmmss:"hh:mm:ss",hhmmssz:"hh:mm:ss z",hhmmssS:"\
hh:mm:ss.S",hhmmssSz:"hh:mm:ss.S z"}};var zoneStyles=["short","long","shortOffset","longOffset"];function resolveZone(timeZone="UTC"){const id=`${timeZone}`;const canonical=/^(etc\/)?(utc|gmt)$/i.test(
id)?"UTC":host("zone",id.slice(0,64));if(!canonical)throw new RangeError(`The timeZone "${id}" is not available: use an IANA name such as "America/New_York", or\
 "UTC"`);return canonical}function zoneAt(zone,time){if(zone==="UTC")return{offsetSeconds:0,short:"UTC",long:"Coordinated Universal Time"};const[offset,short,long]=host(
"zoneAt",`${zone}|${Math.floor(time/1e3)}`).split("|");return{offsetSeconds:Number(offset),short,long}}function zoneName(state,style){if(style==="short"||style===
"long"){if(!state[style])throw new RangeError('The name of this zone at this time is not available: use timeZoneName: "longOffset"');return state[style]}const size=Math.
abs(state.offsetSeconds);const[hours,minutes,seconds]=[Math.floor(size/3600),Math.floor(size/60)%60,size%60];const padded=n=>`${n}`.padStart(2,"0");const long=style===
"longOffset";const rest=(long||minutes||seconds?`:${padded(minutes)}`:"")+(seconds?`:${padded(seconds)}`:"");return`GMT${state.offsetSeconds<0?"-":"+"}${long?padded(
hours):hours}${rest}`}var{dates,h12,h23}=cldr_default;var styles=["full","long","medium","short"];var dateStyles={full:"EEEEyMMMMd",long:"yMMMMd",medium:"yMMMd",short:"yyMd"};var timeStyles={
full:"hmmssz",long:"hmmssz",medium:"hmmss",short:"hmm"};var repeats={numeric:1,"2-digit":2,short:3,long:4,narrow:5};var digits=["numeric","2-digit"];function readLayout(options,defaults){
for(const name of["era","dayPeriod"]){if(options[name]!==void 0)throw new RangeError(`The option ${name} is not available: derive it from getUTCFullYear or getU\
TCHours`)}const cycle=choice(options,"hourCycle",["h11","h12","h23","h24"])??"h12";const hourCycle=options.hour12===void 0?cycle:options.hour12?"h12":"h23";const dateStyle=choice(
options,"dateStyle",styles);const timeStyle=choice(options,"timeStyle",styles);const fractionalSecondDigits=integer(options,"fractionalSecondDigits",1,3);let timeZoneName=choice(
options,"timeZoneName",zoneStyles);const field=(name,letter,allowed=digits)=>{const width=choice(options,name,allowed);return width?letter.repeat(repeats[width]):
""};let date=field("weekday","E",widths).replace(/^EEE$/,"E")+field("year","y")+field("month","M",[...digits,...widths])+field("day","d");let time=field("hour",
"h")+field("minute","m")+field("second","s")+(fractionalSecondDigits?"S":"");if(dateStyle||timeStyle){if(date||time||timeZoneName)throw new TypeError("dateStyle\
 and timeStyle cannot be combined with single fields such as year or hour");if(defaults==="date"&&timeStyle)throw new TypeError("toLocaleDateString takes no tim\
eStyle: use toLocaleString");if(defaults==="time"&&dateStyle)throw new TypeError("toLocaleTimeString takes no dateStyle: use toLocaleString");date=dateStyle?dateStyles[dateStyle]:
"";time=timeStyle?timeStyles[timeStyle]:"";timeZoneName=timeStyle==="full"?"long":"short"}else{const empty=!date&&!time;if(defaults==="date"?!date:empty&&defaults!==
"time")date="yMd";if(defaults==="time"?!time:empty&&defaults==="both")time="hms";if(timeZoneName)time+="z"}const twelve=hourCycle==="h11"||hourCycle==="h12";const clock=time===
"z"?time:(twelve?h12:h23)[time];if(time&&!clock)throw new RangeError("This mix of time fields is not available: ask for hour, minute and second with none left o\
ut between them");const pattern=date&&time?dates[date]+joint(date,time,twelve)+clock:dates[date]??clock;return defined({pattern,hourCycle,dateStyle,timeStyle,fractionalSecondDigits,
timeZoneName})}function joint(date,time,twelve){if(/^E+$/.test(date)&&/^h+(m+s*)?$/.test(time)&&(twelve||time.includes("m")))return" ";return/(^|[^M])MMMM($|[^M])/.
test(date)?" 'at' ":", "}var months="January February March April May June July August September October November December".split(" ");var weekdays="Sunday Monday Tuesday Wednesday Thur\
sday Friday Saturday".split(" ");var fieldTypes={E:"weekday",y:"year",M:"month",d:"day",h:"hour",m:"minute",s:"second",S:"fractionalSecond",a:"dayPeriod",z:"tim\
eZoneName"};var token=/([a-zA-Z])\1*|(?:'[^']*'|[^a-zA-Z'])+/g;var Formatter=class extends Service{#locale;#zone;#layout;#tokens;constructor(locales,options={},defaults){
super();this.#locale=resolveLocale(locales,"toISOString().slice(0, 10) for YYYY-MM-DD");choice(options,"calendar",["gregory"]);choice(options,"numberingSystem",
["latn"]);this.#zone=resolveZone(options.timeZone);this.#layout=readLayout(options,defaults);this.#tokens=this.#layout.pattern.match(token)??[]}get format(){return date=>joinParts(
this.formatToParts(date)).replace("\u202F"," ")}formatToParts(input=Date.now()){const time=new Date(Number(input)).getTime();if(Number.isNaN(time))throw new RangeError(
"Invalid time value: pass a valid Date or a number of milliseconds");const zone=zoneAt(this.#zone,time);const date=new Date(time+zone.offsetSeconds*1e3);if(Number.
isNaN(date.getTime()))throw new RangeError('A local time past the last Date is not available: use timeZone: "UTC"');return this.#tokens.map(text=>{const type=fieldTypes[text[0]];
return type?{type,value:fieldText(text,date,zone,this.#layout)}:{type:"literal",value:text.replaceAll("'","")}})}formatRange(){throw new RangeError("formatRange\
 is not available: format each end and join them")}resolvedOptions(){const{hourCycle,dateStyle,timeStyle,fractionalSecondDigits,timeZoneName}=this.#layout;const resolved={
locale:this.#locale,calendar:"gregory",numberingSystem:"latn",timeZone:this.#zone==="Etc/Greenwich"?"UTC":this.#zone};if(this.#tokens.some(text=>text[0]==="h"))
Object.assign(resolved,{hourCycle,hour12:hourCycle==="h11"||hourCycle==="h12"});if(dateStyle||timeStyle)return defined({...resolved,dateStyle,timeStyle});for(const letter of"\
EyMdhms"){const text=this.#tokens.find(candidate=>candidate[0]===letter);if(text)resolved[fieldTypes[letter]]=text==="E"?"short":["numeric","2-digit","short","l\
ong","narrow"][text.length-1]}return defined({...resolved,fractionalSecondDigits,timeZoneName})}};var DateTimeFormat=class extends Formatter{constructor(locales,options){
super(locales,options,"any")}};function fieldText(letters,date,zone,layout){const width=letters.length;const number=n=>`${n}`.padStart(width,"0");const name=full=>width===
4?full:full.slice(0,width===5?1:3);switch(letters[0]){case"E":return name(weekdays[date.getUTCDay()]);case"y":{const year=date.getUTCFullYear();const yearOfEra=year>
0?year:1-year;return number(width===2?yearOfEra%100:yearOfEra)}case"M":return width>2?name(months[date.getUTCMonth()]):number(date.getUTCMonth()+1);case"d":return number(
date.getUTCDate());case"h":{const hour=date.getUTCHours();return number({h11:hour%12,h12:hour%12||12,h23:hour,h24:hour||24}[layout.hourCycle])}case"m":return number(
date.getUTCMinutes());case"s":return number(date.getUTCSeconds());case"S":return`${date.getUTCMilliseconds()}`.padStart(3,"0").slice(0,layout.fractionalSecondDigits);case"\
a":return date.getUTCHours()<12?"AM":"PM";default:return zoneName(zone,layout.timeZoneName??"short")}}function method(defaults){const formatFor=reusing((locales,options)=>new Formatter(
locales,options,defaults).format);return function(locales,options){const time=this.getTime();return Number.isNaN(time)?"Invalid Date":formatFor(locales,options)(
time)}}var toLocaleString=method("both");var toLocaleDateString=method("date");var toLocaleTimeString=method("time");
return { ...module.exports };
})
